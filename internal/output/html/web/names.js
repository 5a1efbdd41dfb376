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

/** The padding of a row and the gap in it, as in timeline.css, and the least heights for one line and for two. */
const [rowPadding, rowGap, oneLine, twoLines] = [24, 8, 18, 32];

/** An abridged name needs about this width to be told from others at a glance. */
const leastNameWidth = 120;

const balanceWidth = (() => {
  const largest = heading.overview.slices.reduce((most, { high }) => Math.max(most, Number(high)), 0);
  return Math.ceil((textWidth(units(largest)) * 11) / nameSize) + 4;
})();
const [widestName, holdsWidth] = [heading.names.reduce((most, name) => Math.max(most, textWidth(name)), 0), 34];

/** The room that the names were last abridged for. */
let namesFit = 0;

/** Every lane shows its balance: beside the name if that leaves the name enough, and else below it. */
export function gutter() {
  const wanted = widestName + rowGap + (nameSize < 13 ? 0 : holdsWidth) + balanceWidth + rowPadding + 2;
  const width = Math.ceil(Math.max(Math.min(Math.max(wanted, 120), 0.3 * byId("lanes").clientWidth), balanceWidth + rowPadding));
  return { width, leastLaneHeight: roomBeside(width) >= Math.min(widestName, leastNameWidth) ? oneLine : twoLines };
}

/** @param {number} width That of the gutter. */
function roomBeside(width) {
  return width - rowPadding - rowGap - balanceWidth;
}

/** @param {Frame} frame */
export function fitNames(frame) {
  const { style, dataset } = byId("names");
  style.setProperty("--gutter", `${frame.left}px`);
  style.setProperty("--lane-height", `${frame.laneHeight}px`);
  style.setProperty("--name-size", `${nameSize}px`);
  style.paddingTop = `${frame.inset}px`;
  const isBelow = roomBeside(frame.left) < widestName && frame.laneHeight >= twoLines;
  const room = isBelow ? frame.left - rowPadding : roomBeside(frame.left);
  const hasWord = frame.laneHeight >= 40 && room - (isBelow ? balanceWidth : widestName) >= holdsWidth;
  dataset.balances = isBelow ? "below" : "beside";
  if (namesFit !== room) {
    namesFit = room;
    abridged((name) => textWidth(name) <= room).forEach((name, lane) => (nameRows[lane].children[0].textContent = name));
  }
  const { balances } = truthAfter(frame.firstMoment() - 1);
  nameRows.forEach((row, lane) => {
    if (frame.sees(lane)) row.children[1].textContent = (hasWord ? "holds " : "") + units(balances[lane]);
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
