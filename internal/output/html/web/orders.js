// Follows an order from attempt to attempt, and a hold to its release.
import { heading, moments } from "./data.js";
import { el } from "./dom.js";
import { causeNames, clock, units } from "./format.js";
import { linkTo, windowCommand } from "./links.js";
import { counterpart } from "./messages.js";
import { isPartial } from "./overview.js";
import { view } from "./view.js";

/** @import { Moment } from "./data.js" */

/**
 * One attempt, by the moments of its request and its answer. Either may lie outside the detail.
 * @typedef {{asked?: number, answered?: number}} Attempt
 */

/**
 * The earliest op that is known of each op's order. A release belongs to the order of its hold.
 * @type {Map<number, number>}
 */
const firstOps = new Map();

/**
 * The attempts of each order, by that op.
 * @type {Map<number, Attempt[]>}
 */
const attemptsOf = new Map();

moments.forEach(({ kind, op, order, hold }, i) => {
  if (op === undefined) return;
  const earlier = hold ?? order ?? op;
  const first = firstOps.get(op) ?? firstOps.get(earlier) ?? earlier;
  const attempts = attemptsOf.get(first) ?? [];
  firstOps.set(op, first);
  attemptsOf.set(first, attempts);
  if (kind === "request" || kind === "retry") attempts.push({ asked: i, answered: counterpart.get(i) });
  else if (!counterpart.has(i)) attempts.push({ answered: i });
});

/** @param {number} index */
function attemptsAround(index) {
  return attemptsOf.get(firstOps.get(moments[index]?.op ?? 0) ?? 0) ?? [];
}

/**
 * Returns the last moment of an attempt that the page has.
 * @param {Attempt} attempt
 */
function lastOf({ asked = -1, answered = asked }) {
  return answered;
}

/**
 * Returns the moments of an order that has several attempts or a release, given one of them.
 * @param {number} index
 */
export function courseOf(index) {
  const attempts = attemptsAround(index);
  return attempts.length > 1 ? attempts.flatMap(({ asked, answered }) => [asked ?? [], answered ?? []].flat()).sort((a, b) => a - b) : [];
}

/** @param {Moment} moment */
function isFirstAttempt({ kind, attempt = 1, hold }) {
  return attempt === 1 && hold === undefined && kind !== "retry";
}

/** @param {number} index */
export function aboutOrder(index) {
  const attempts = attemptsAround(index);
  if (attempts.length === 0) return [];
  const [first, last] = [moments[attempts[0].asked ?? lastOf(attempts[0])], moments[lastOf(attempts[attempts.length - 1])]];
  const held = attempts.map((attempt) => moments[lastOf(attempt)]).findLast(({ kind, givenBack, superseded }) => kind === "served" && givenBack && !superseded);
  if (attempts.length === 1 && isFirstAttempt(first) && !last.superseded && !held) return [];

  const due = (held?.time ?? 0) + (held?.heldFor ?? 0);
  const awaitsRelease = held !== undefined && last.hold === undefined;
  const expires = awaitsRelease && heading.period !== null && due >= heading.period.length;
  const numbers = attempts.map((attempt) => moments[lastOf(attempt)].attempt ?? 1);
  const skips = numbers.some((number, n) => number > (numbers[n - 1] ?? 0) + 1) || (last.hold !== undefined && !held);
  const lacks = !isFirstAttempt(first) || skips || last.superseded || (awaitsRelease && !expires) || attempts.some(({ asked, answered }) => asked === undefined || answered === undefined);
  const isDrawnWhole = !isPartial || (firstOps.get(heading.order) === firstOps.get(last.op ?? 0) && !heading.detail.full);
  return [
    el("h3", held || last.hold ? "This hold" : "This order"),
    el("ol.course", ...attempts.map((attempt) => attemptItem(attempt, attempts.length > 1))),
    held && el("p", `It is held for ${clock(held.heldFor ?? 0, 1e6)}. ${held.givenBack === held.amount ? "All" : units(held.givenBack ?? 0)} of it is due back at ${clock(due, 1e6)}.`,
      expires && " The period is over by then, so nothing is released.",
      awaitsRelease && !expires && due >= heading.overview.end && " The run ends before that."),
    ...(lacks && !isDrawnWhole ? [el("p", "Part of it lies outside the detail. This draws it whole:"), windowCommand(`order:${moments[index].op}`)] : []),
  ];
}

/**
 * @param {Attempt} attempt
 * @param {boolean} hasOthers
 */
function attemptItem(attempt, hasOthers) {
  const [begun, ended] = [moments[attempt.asked ?? lastOf(attempt)], moments[lastOf(attempt)]];
  const number = begun.attempt === undefined ? begun.kind === "retry" && ", again" : (begun.attempt > 1 || ended.superseded) && `, attempt ${begun.attempt}`;
  const name = `${begun.hold === undefined ? begun.type : "release"} ${units(begun.amount ?? 0)}${number || ""}`;
  const outcome = ended.refusal ? `refused: ${causeNames[ended.refusal.cause]}` : { served: "served", refused: "refused", unknown: "unanswered" }[ended.kind] ?? "still open";
  const item = el("li", linkTo(lastOf(attempt), name), " at ", el("bdi", heading.names[begun.at]), ` · ${outcome}`, el("small", `op ${begun.op} · ${clock(ended.time)}`));
  if (hasOthers && (attempt.asked === view.selected || attempt.answered === view.selected)) item.ariaCurrent = "step";
  return item;
}
