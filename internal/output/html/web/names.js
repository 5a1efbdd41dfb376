// The column of names beside the lanes, with the balance that each has at the left edge.
import { abridged } from "./abridge.js";
import { heading, moments } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { units } from "./format.js";
import { font, penFor } from "./paint.js";
import { truthAfter } from "./state.js";
import { view } from "./view.js";

/** @import { Frame } from "./frame.js" */

const nameRows = heading.names.map((name) => Object.assign(el("li", el("bdi", name), el("span")), { title: name }));
fill(byId("names"), nameRows);

const nameSize = heading.names.length > 12 ? 11.5 : 13;

const namePen = Object.assign(penFor(document.createElement("canvas")), { font: font(nameSize, 700) });
const textWidth = (/** @type {string} */ text) => namePen.measureText(text).width;

/** The padding of a row, as in timeline.css, and the least height at which it has room for two lines. */
const [rowPadding, twoLines] = [24, 32];

/** The width that the longest name and the largest balance need, side by side. */
const roomForNames = (() => {
  const largest = heading.overview.slices.reduce((most, { high }) => Math.max(most, Number(high)), 0);
  return heading.names.reduce((most, name) => Math.max(most, textWidth(name)), 0) + textWidth(`${nameSize < 13 ? "" : "holds "}${units(largest)}`) + rowPadding + 12;
})();

/** The gutter that the names were last abridged for. */
let namesFit = 0;

export function gutterWidth() {
  return Math.round(Math.min(Math.max(roomForNames, 120), 0.3 * byId("lanes").clientWidth));
}

/** @param {Frame} frame */
export function fitNames(frame) {
  const { style, dataset } = byId("names");
  style.setProperty("--gutter", `${frame.left}px`);
  style.setProperty("--lane-height", `${frame.laneHeight}px`);
  style.setProperty("--name-size", `${nameSize}px`);
  style.paddingTop = `${frame.inset}px`;
  // Where both do not fit on a line, the name comes first.
  dataset.balances = Math.round(roomForNames) <= frame.left ? "beside" : frame.laneHeight >= twoLines ? "below" : "none";
  if (namesFit !== frame.left) {
    namesFit = frame.left;
    abridged((name) => textWidth(name) <= frame.left - rowPadding).forEach((name, lane) => (nameRows[lane].children[0].textContent = name));
  }
  const { balances } = truthAfter(frame.firstMoment() - 1);
  nameRows.forEach((row, lane) => {
    if (frame.sees(lane)) row.children[1].textContent = frame.laneHeight < 40 ? units(balances[lane]) : `holds ${units(balances[lane])}`;
  });
}

/**
 * Pointing at a name picks its layer out from the balances.
 * @param {() => void} redraw
 */
export function listenToNames(redraw) {
  nameRows.forEach((row, lane) => {
    row.onpointerenter = row.onpointerleave = (event) => {
      view.pointedLane = event.type === "pointerenter" ? lane : -1;
      redraw();
    };
  });
}

/** Picks out the name of the selection's lane, and scrolls to it; for a violation, to the lane that brought it about. */
export function followSelection() {
  const chosen = moments[view.selected]?.at;
  nameRows.forEach((row, lane) => row.classList.toggle("chosen", lane === chosen));
  const culprit = moments[view.selected]?.invariant ? moments.findLast(({ at }, i) => at >= 0 && i < view.selected)?.at : undefined;
  const [row, scroller] = [nameRows[culprit ?? chosen], byId("scroller")];
  if (row && (row.offsetTop < scroller.scrollTop || row.offsetTop + row.offsetHeight > scroller.scrollTop + scroller.clientHeight)) {
    scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
  }
}
