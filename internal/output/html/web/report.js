// The report page. It reads without this; the script adds sorting, enlarging and copying.
import { byId, commandBox } from "./dom.js";
import { makeEnlargeable } from "./gallery.js";
import { makeSortable } from "./sorting.js";

for (const table of document.querySelectorAll("table.figures")) makeSortable(/** @type {HTMLTableElement} */ (table));
makeEnlargeable([...document.querySelectorAll("#charts figure")].map((figure) => /** @type {HTMLElement} */ (figure)));
byId("command").replaceWith(commandBox(byId("command").textContent ?? ""));
document.body.ariaBusy = "false";
