// What the simulator put in the page. The Go files beside this folder document the fields.
import { byId } from "./dom.js";

/** @typedef {number | string} Amount A string if a double would round it. */
/** @typedef {"sold_out" | "partition" | "late" | "down"} Cause */
/** @typedef {{count: number, units: number}} Tally */
/** @typedef {{name: string, note?: string, units: Amount}} Place */
/** @typedef {{cause: Cause, reason: string, arrived: number, held: Amount, existed: Amount, least: Amount, halted?: boolean,
 *   near?: Place[], far?: Place[], unheld: Amount, open?: Place[], excess?: Place[]}} Refusal */
/** @typedef {{id: number, peer: number, class: "gossip" | "request" | "transfer", says?: string, lost?: string}} Letter */

/**
 * @typedef {object} Moment
 * @property {number} step
 * @property {number} time In nanoseconds, as all times are.
 * @property {number} at
 * @property {string} kind
 * @property {string[]} [lines]
 * @property {number} [untold]
 * @property {boolean} [major]
 * @property {Amount} [balance]
 * @property {Amount} [slack]
 * @property {[number, Amount | null][]} [view]
 * @property {[number, Amount][]} [meanwhile]
 * @property {boolean} [blind]
 * @property {number} [op]
 * @property {string} [type]
 * @property {Amount} [amount]
 * @property {boolean} [probe]
 * @property {number} [order]
 * @property {number} [attempt]
 * @property {boolean} [superseded]
 * @property {number} [hold]
 * @property {number} [heldFor]
 * @property {Amount} [givenBack]
 * @property {Refusal} [refusal]
 * @property {Letter} [got]
 * @property {Letter[]} [sends]
 * @property {number} [inherits]
 * @property {string} [disk]
 * @property {boolean} [lifted]
 * @property {number[][]} [groups]
 * @property {[number, number]} [link]
 * @property {string} [invariant]
 * @property {number} [led]
 * @property {boolean} [concurrent]
 */

/** @typedef {{slack: Amount, balances: Amount[], down: boolean[], paused: boolean[], halted: boolean[], leads: boolean[], groups?: number[][], cuts?: [number, number][]}} State */
/** @typedef {{low: Amount, high: Amount, served: number, refused: number[], first: number[], split: boolean, out: boolean, newLeader?: boolean}} Slice */

/**
 * @typedef {object} Survey
 * @property {number} width
 * @property {number} span
 * @property {number} end
 * @property {Slice[]} slices
 * @property {{made: number, served: number, refused: number[], unanswered: number}} attempts
 * @property {{deposited: Amount, released: Amount, served: Amount, probed: Amount}} flows
 * @property {{replica: number, step: number, time: number}[] | null} leaders
 * @property {number} leaderChanges
 */

/**
 * @typedef {object} Heading
 * @property {string} command
 * @property {string[]} names
 * @property {Amount[]} budgets
 * @property {Amount} initial
 * @property {Amount} floor
 * @property {number} events
 * @property {{requested: Tally, served: Tally, unanswered: Tally, refused: Record<Cause, Tally>}} spends
 * @property {{invariant: string, step: number, time_ns: number, detail: string}[]} violations
 * @property {number} ordered
 * @property {number} lost
 * @property {Amount} chargedTwice
 * @property {string} counter
 * @property {{start: number, length: number} | null} period
 * @property {{name: string, note?: string, command: string}[] | null} ways
 * @property {number} refusal
 * @property {number} order
 * @property {string} foremost
 * @property {{invariant: string, sentences: string[]}[]} explanations
 * @property {Survey} overview
 * @property {{from: number, to: number, firstStep: number, lastStep: number, full: boolean, only: number, oneOrder: boolean, before: State}} detail
 */

/**
 * The causes, in the order of a slice's counts.
 * @type {Cause[]}
 */
export const causes = ["sold_out", "partition", "late", "down"];

/** @param {string} id The element that holds a packed array. */
function unpack(id) {
  const letters = atob((byId(id).getAttribute("value") ?? "").replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @type {Heading} */
export const heading = (await unpack("heading"))[0];

/** @type {Moment[]} */
export const moments = await unpack("moments");

/** Whether the detail leaves out events between its ends. */
export const isThinned = heading.detail.only >= 0 || heading.detail.oneOrder;

/** Whether some order took several attempts. */
export const hasRetries = heading.overview.attempts.made !== heading.spends.requested.count;
