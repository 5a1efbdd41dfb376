// Ways from the inspector to another moment, or to another window.
import { heading } from "./data.js";
import { commandBox, el } from "./dom.js";
import { windowFlag } from "./format.js";
import { view } from "./view.js";

/**
 * Returns text that selects a moment.
 * @param {number} index
 * @param {string} text
 */
export function linkTo(index, text) {
  return Object.assign(el("button.link", text), { onclick: () => view.select(index) });
}

/**
 * Returns the command that draws another part of this run in detail.
 * @param {string} part The value of --window.
 */
export function windowCommand(part) {
  return commandBox(`${heading.command} --html window.html --window ${part}`);
}

/**
 * Returns the command that draws some times of this page in detail.
 * @param {number} from
 * @param {number} to
 */
export function timesCommand(from, to) {
  // Times long after a period's start are read as the run's: see Window.IntoPeriod.
  const { start = 0, length = 0 } = heading.period ?? {};
  const offset = from >= Math.max(start, length) ? start : 0;
  return windowCommand(windowFlag(from + offset, to + offset));
}
