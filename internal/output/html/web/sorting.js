// Sorts a table of figures by the column whose title is clicked.
import { el, fill } from "./dom.js";

/**
 * Returns the figure that a cell ends with, as in "tokyo 9.5%" or "1,314 ms", or NaN. A key overrides it.
 * @param {HTMLTableCellElement} cell
 */
function figureIn(cell) {
  if (cell.dataset.key) return Number(cell.dataset.key);
  const [, bound, digits] = /([<>]?)(-?[\d,.]+)(?:%| ms)?$/.exec(cell.textContent ?? "") ?? [];
  return Number(digits?.replaceAll(",", "")) + ({ "<": -1e-6, ">": 1e-6 }[bound] ?? 0);
}

/**
 * Clicks go from ascending to descending, and back to the order of the report.
 * @param {HTMLTableElement} table
 */
export function makeSortable(table) {
  const [titles, rows] = [[...table.rows[0].cells], [...table.tBodies[0].rows]];
  for (const title of titles.slice(1)) {
    const button = Object.assign(el("button", title.textContent), { title: "Sort" });
    fill(title, [button]);
    button.onclick = () => {
      const sign = { ascending: -1, descending: 0 }[title.ariaSort ?? ""] ?? 1;
      for (const other of titles) other.ariaSort = null;
      if (sign !== 0) title.ariaSort = sign > 0 ? "ascending" : "descending";
      const key = (/** @type {HTMLTableRowElement} */ row) => {
        const figure = figureIn(row.cells[title.cellIndex]);
        return Number.isNaN(figure) ? Number.MAX_VALUE : sign * figure;
      };
      fill(table.tBodies[0], sign === 0 ? rows : rows.toSorted((a, b) => key(a) - key(b)));
    };
  }
}
