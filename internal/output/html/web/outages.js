// Lists partitions, cuts, downtime, pauses and terms of office, each from one moment to another.
import { heading, moments } from "./data.js";

/**
 * from is -1 if it began before the detail, and to is -1 if it outlasts it.
 * @typedef {{kind: "partition" | "cut" | "down" | "paused" | "halted" | "lost", from: number, to: number, lanes: number[], groups?: number[][]}} Outage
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
  const { groups, cuts, down, paused, halted } = heading.detail.before;
  if (groups) turn(-1, [], "partition", groups);
  for (const link of cuts ?? []) turn(-1, link, "cut");
  heading.names.forEach((_, lane) => turn(-1, [lane], down[lane] ? "down" : paused[lane] ? "paused" : halted[lane] ? "halted" : undefined));
}

moments.forEach(({ kind, at, groups, link }, i) => {
  if (kind === "partition") turn(i, [], kind, groups);
  else if (kind === "heal") turn(i, []);
  else if (link) turn(i, link, kind === "cut" ? kind : undefined);
  else if (kind === "crash") turn(i, [at], "down");
  else if (kind === "pause") turn(i, [at], "paused");
  else if (kind === "halt") turn(i, [at], "halted");
  else if (kind === "lose") turn(i, [at], "lost");
  else if (kind === "restart" || kind === "resume") turn(i, [at]);
});

/**
 * The stretches in which each replica leads, as far as it knows, with ends like an outage's.
 * @type {{lane: number, from: number, to: number}[]}
 */
export const reigns = heading.detail.before.leads.flatMap((leads, lane) => (leads ? [{ lane, from: -1, to: -1 }] : []));

moments.forEach(({ kind, at }, i) => {
  if (kind === "lead") reigns.push({ lane: at, from: i, to: -1 });
  const ended = (kind === "step_down" || kind === "crash") && reigns.findLast(({ lane }) => lane === at);
  if (ended && ended.to < 0) ended.to = i;
});
