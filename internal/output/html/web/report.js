// The report page. It reads without this; the script adds sorting, enlarging and copying.
import { commandBox } from "./dom.js";
import { makeEnlargeable } from "./gallery.js";
import { makeSortable } from "./sorting.js";

/**
 * Shows the line above a table while it is wider than the page, and fades the edge beyond which it goes on.
 * @param {Element} wide
 */
function hintAtMore(wide) {
  const update = () => {
    /** @type {HTMLElement} */ (wide.previousElementSibling).hidden = wide.scrollWidth <= wide.clientWidth + 1;
    wide.classList.toggle("goes-on", wide.scrollLeft + wide.clientWidth < wide.scrollWidth - 1);
  };
  wide.addEventListener("scroll", update);
  new ResizeObserver(update).observe(wide);
}

for (const table of document.querySelectorAll("table.figures")) makeSortable(/** @type {HTMLTableElement} */ (table));
makeEnlargeable([...document.querySelectorAll("#charts figure")].map((figure) => /** @type {HTMLElement} */ (figure)));
for (const command of document.querySelectorAll(".command")) command.replaceWith(commandBox(command.textContent ?? ""));
for (const wide of document.querySelectorAll(".wide")) hintAtMore(wide);
document.body.ariaBusy = "false";
