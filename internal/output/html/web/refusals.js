// Finds the refusal to go to, within the detail or beyond it.
import { causes, heading, moments } from "./data.js";
import { view } from "./view.js";

/** @import { Cause } from "./data.js" */

/** The first refusal of each cause in each slice of the overview. */
const firstRefusals = heading.overview.slices.flatMap(({ first }, i) => {
  const { width, slices, end } = heading.overview;
  const [from, to] = [i * width, i === slices.length - 1 ? end : (i + 1) * width];
  return causes.map((cause, n) => ({ cause, op: first[n], from, to })).filter(({ op }) => op > 0).sort((a, b) => a.op - b.op);
});

/** The moment of each refusal in the detail, by its op. */
export const refusalIndexes = new Map(moments.flatMap(({ refusal, op = 0 }, i) => (refusal ? [[op, i]] : [])));

export const hasRefusals = firstRefusals.length > 0;

/** @param {{op: number, from: number, to: number} | undefined} refusal */
function goToRefusal(refusal) {
  if (!refusal) return;
  const index = refusalIndexes.get(refusal.op);
  if (index === undefined) view.want(refusal.from, refusal.to, refusal.op);
  else view.visit(index);
}

/** @param {Cause} cause */
export function goToFirst(cause) {
  const index = moments.findIndex(({ refusal }) => refusal?.cause === cause);
  if (index >= 0) view.visit(index);
  else goToRefusal(firstRefusals.find((refusal) => refusal.cause === cause));
}

/**
 * Goes on to a refusal from where the reader is, and round again from the last.
 * @param {1 | -1} direction
 */
export function stepToRefusal(direction) {
  const { from, to } = heading.detail;
  const outside = firstRefusals.filter(({ op }) => !refusalIndexes.has(op));
  const [before, after] = [outside.filter((refusal) => refusal.from <= from), outside.filter((refusal) => refusal.from > from)];
  const inside = [...refusalIndexes].map(([op, i]) => ({ op, from: moments[i].time, to: moments[i].time }));
  const all = direction > 0 ? [...before, ...inside, ...after] : [...before, ...inside, ...after].reverse();
  const beyond = (/** @type {number} */ time) => all.find((refusal) => (direction > 0 ? refusal.to > time : refusal.from < time));
  if (view.wanted && view.wantedRefusal) {
    goToRefusal(all[all.findIndex(({ op }) => op === view.wantedRefusal) + 1] ?? all[0]);
  } else if (view.wanted) {
    goToRefusal(beyond(view.wanted[direction > 0 ? 0 : 1]) ?? all[0]);
  } else {
    const next = view.neighbour(direction, (index) => moments[index].refusal);
    if (next >= 0) view.visit(next);
    else goToRefusal((direction > 0 ? after.find((refusal) => refusal.to > to) : before.at(-1)) ?? all[0]);
  }
}
