// Replays the moments, for what was true and what was believed after one of them.
import { heading, moments } from "./data.js";

/** @import { Amount, State } from "./data.js" */

/** @param {number} index -1 gives the state before the first moment. */
export function truthAfter(index) {
  const { before } = heading.detail;
  const truth = { slack: before.slack, balances: [...before.balances], down: [...before.down], halted: [...before.halted], leads: [...before.leads] };
  for (let i = 0; i <= index; i++) advance(truth, i);
  return truth;
}

/**
 * Takes what was true before a moment to what was true after it.
 * @param {Pick<State, "slack" | "balances" | "down" | "halted" | "leads">} truth
 * @param {number} index
 */
export function advance(truth, index) {
  const { at, kind, balance, slack, meanwhile } = moments[index];
  if (meanwhile) for (const [lane, held] of meanwhile) truth.balances[lane] = held;
  if (balance !== undefined) truth.balances[at] = balance;
  if (slack !== undefined) truth.slack = slack;
  if (kind === "crash" || kind === "restart") truth.down[at] = kind === "crash";
  if (kind === "halt" || kind === "restart") truth.halted[at] = kind === "halt";
  if (kind === "lead" || kind === "step_down" || kind === "crash") truth.leads[at] = kind === "lead";
}

/**
 * Returns what a moment's replica believed each replica to hold.
 * @param {number} index
 */
export function beliefAfter(index) {
  /** @type {(Amount | null)[]} */
  const belief = [...heading.budgets];
  for (let i = 0; i <= index; i++) {
    if (moments[i].at !== moments[index].at) continue;
    for (const [subject, balance] of moments[i].view ?? []) belief[subject] = balance;
  }
  return belief;
}

/** @param {Amount} slack */
export function valueOf(slack) {
  return BigInt(slack) + BigInt(heading.floor);
}
