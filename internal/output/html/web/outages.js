// Lists partitions, cuts, downtime and pauses, each from one moment to another.
import { heading, moments } from "./data.js";

/**
 * from is -1 if it began before the detail, and to is -1 if it outlasts it.
 * @typedef {{kind: "partition" | "cut" | "down" | "paused", from: number, to: number, lanes: number[], groups?: number[][]}} Outage
 */

/** @type {Outage[]} */
export const outages = [];

/** @type {Map<string, Outage>} */
const ongoing = new Map();

/**
 * Ends the outage of a subject, and begins the next if there is a kind.
 * @param {number} index
 * @param {number[]} lanes The subject: a replica, a link, or none for the cluster.
 * @param {Outage["kind"]} [kind]
 * @param {number[][]} [groups]
 */
function turn(index, lanes, kind, groups) {
  const key = lanes.join();
  const ended = ongoing.get(key);
  if (ended) ended.to = index;
  ongoing.delete(key);
  if (!kind) return;
  const outage = { kind, from: index, to: -1, lanes, groups };
  outages.push(outage);
  ongoing.set(key, outage);
}

{
  const { groups, cuts, down, paused } = heading.detail.before;
  if (groups) turn(-1, [], "partition", groups);
  for (const link of cuts ?? []) turn(-1, link, "cut");
  heading.names.forEach((_, lane) => turn(-1, [lane], down[lane] ? "down" : paused[lane] ? "paused" : undefined));
}

moments.forEach(({ kind, at, groups, link }, i) => {
  if (kind === "partition") turn(i, [], kind, groups);
  else if (kind === "heal") turn(i, []);
  else if (link) turn(i, link, kind === "cut" ? kind : undefined);
  else if (kind === "crash") turn(i, [at], "down");
  else if (kind === "pause") turn(i, [at], "paused");
  else if (kind === "restart" || kind === "resume") turn(i, [at]);
});
