// Enlarges a chart, and steps from it to the others.
import { byId, fill } from "./dom.js";

/** @param {HTMLElement[]} figures */
export function makeEnlargeable(figures) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("enlarged"));
  const [picture, place] = ["figure", "output"].map((tag) => /** @type {HTMLElement} */ (dialog.querySelector(tag)));
  let current = 0;
  const enlarge = (/** @type {number} */ index) => {
    current = (index + figures.length) % figures.length;
    fill(picture, [figures[current].firstElementChild?.cloneNode(true)]);
    place.textContent = `${current + 1} of ${figures.length}`;
    if (!dialog.open) dialog.showModal();
    picture.scrollTo(0, 0);
  };
  figures.forEach((figure, index) => {
    figure.tabIndex = 0;
    figure.onclick = () => enlarge(index);
    figure.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would press the dialog's first button too
      enlarge(index);
    };
    byId("chart-hint").hidden = false;
  });
  byId("previous-chart").onclick = () => enlarge(current - 1);
  byId("next-chart").onclick = () => enlarge(current + 1);
  byId("close-chart").onclick = () => dialog.close();
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  dialog.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    enlarge(current + by);
  };
}
