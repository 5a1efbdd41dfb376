// Joins the two ends of each message, and each request to its answer.
import { moments } from "./data.js";

/** @import { Letter } from "./data.js" */

/**
 * One copy of a message. sent and ended are moments; each is -1 if it lies outside the detail.
 * @typedef {{letter: Letter, class: Letter["class"], from: number, to: number, sent: number, ended: number, lost?: string}} Flight
 */

/** @type {Flight[]} */
export const flights = [];

/**
 * The first copy of each message, by its id.
 * @type {Map<number, Flight>}
 */
export const flightOf = new Map();

/**
 * The second copy of each message that was duplicated.
 * @type {Map<number, Flight>}
 */
export const copyOf = new Map();

/**
 * The answer of each request's moment, and the request of each answer's.
 * @type {Map<number, number>}
 */
export const counterpart = new Map();

/** @type {Map<number, number>} */
const openRequests = new Map();

moments.forEach((moment, i) => {
  const { got, op } = moment;
  if (got) {
    const first = flightOf.get(got.id);
    // Gossip that changes a balance has moved budget, whatever its sender called it.
    const end = { ended: i, lost: got.lost, class: got.class === "gossip" && moment.balance !== undefined ? "transfer" : got.class };
    if (first?.ended === -1) {
      Object.assign(first, end);
    } else {
      flights.push({ letter: got, from: got.peer, to: moment.at, sent: first?.sent ?? -1, ...end });
      if (first) copyOf.set(got.id, flights[flights.length - 1]);
    }
    if (first && moment.major) moments[first.sent].major = true;
  }
  for (const letter of moment.sends ?? []) {
    const flight = { letter, class: letter.class, from: moment.at, to: letter.peer, sent: i, ended: letter.lost ? i : -1, lost: letter.lost };
    flights.push(flight);
    flightOf.set(letter.id, flight);
  }
  if (op === undefined) return;
  const request = openRequests.get(op);
  if (moment.kind === "request" || moment.kind === "retry") openRequests.set(op, i);
  else if (request !== undefined) counterpart.set(request, i).set(i, request);
});
