// Finds the causal past of a moment: all that its replica could have known of.
import { heading, moments } from "./data.js";
import { flightOf } from "./messages.js";

/** Each moment's predecessor in its process, or -1. A restart follows the last write that it found on its disk. */
const previous = new Int32Array(moments.length).fill(-1);
const latest = heading.names.map(() => -1);
const running = heading.detail.before.down.map((down) => !down);
/** 1 for each moment that befell no process. */
const unwitnessed = new Uint8Array(moments.length);
moments.forEach((moment, i) => {
  if (moment.kind === "drop") return;
  if (moment.kind === "restart") running[moment.at] = true;
  if (!running[moment.at]) {
    unwitnessed[i] = 1;
    return;
  }
  running[moment.at] = moment.kind !== "crash";
  previous[i] = moment.kind === "restart" ? (moment.inherits ?? -1) : latest[moment.at];
  latest[moment.at] = i;
});

/**
 * @typedef {object} Past
 * @property {Uint8Array} has 1 for each moment in it.
 * @property {{lane: number, from: number, to: number}[]} stretches Its parts of the lanes; from is -1 before the detail.
 */

/**
 * Returns null for a fault of the network, and for what befalls a replica that is down.
 * @param {number} index
 * @returns {Past | null}
 */
export function pastOf(index) {
  const explained = heading.explanations.findIndex(({ invariant }) => invariant === moments[index].invariant);
  const has = new Uint8Array(moments.length);
  if (explained >= 0) {
    // An invariant is a sum over replicas, so its past is that of all whose books are wrong.
    moments.forEach((moment, i) => (has[i] = ((moment.led ?? 0) >> explained) & 1));
  } else if (unwitnessed[index]) {
    return null;
  } else {
    has[index] = 1;
    for (let i = index; i >= 0; i--) {
      if (!has[i]) continue;
      const source = flightOf.get(moments[i].got?.id ?? -1);
      if (source) has[source.sent] = 1;
      if (previous[i] >= 0) has[previous[i]] = 1;
    }
  }
  return { has, stretches: stretchesOf(has) };
}

/** @param {Uint8Array} has */
function stretchesOf(has) {
  /** @type {Past["stretches"]} */
  const stretches = [];
  /** @type {Map<number, {to: number}>} */
  const open = new Map();
  moments.forEach(({ at, kind }, i) => {
    if (!has[i] || unwitnessed[i] || kind === "drop" || kind === "crash") return;
    const stretch = open.get(at);
    if (stretch && kind !== "restart") {
      stretch.to = i;
    } else {
      stretches.push({ lane: at, from: kind === "restart" ? i : -1, to: i });
      open.set(at, stretches[stretches.length - 1]);
    }
  });
  return stretches;
}
