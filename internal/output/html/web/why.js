// Answers "why was this refused?".
import { whomItAsked } from "./asked.js";
import { heading, moments } from "./data.js";
import { el, tableRow } from "./dom.js";
import { clock, total, units } from "./format.js";
import { truthAfter, valueOf } from "./state.js";

/** @import { Amount, Place, Refusal } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {number} index
 * @param {Refusal} refusal
 * @param {Child[]} order What else its client did.
 */
export function whyRefused(index, refusal, order) {
  const { at, time, amount = 0 } = moments[index];
  const [name, truth] = [heading.names[at], truthAfter(index)];
  const [before, after] = [units(refusal.held), units(truth.balances[at])];
  const isOut = truth.down[at] || refusal.halted;
  const held = time === refusal.arrived
    ? `${name} held ${before} when the spend of ${units(amount)} came, and it was refused at once.`
    : `${name} held ${before} when the spend of ${units(amount)} came, and ${before === after ? "still " : ""}${after} when it refused, ${clock(time - refusal.arrived)} later.`;
  return [
    el("p.lead", verdictOn(refusal, name, amount)),
    refusal.open && el("p", `The true value counts ${units(total(refusal.open.map((place) => place.units)))} more, for requests that have had no answer.`),
    ...order,
    el("h3", "What it held"),
    el("p", held, refusal.reason && !truth.down[at] && ` Its own word for the refusal was “${refusal.reason}”.`),
    el("h3", "Whom it asked"),
    ...(truth.down[at] ? [el("p", "Nobody: it was not running.")] : whomItAsked(index, refusal)),
    el("h3", "Where the budget really was"),
    el("table.places", el("tbody",
      ...placeRows(isOut ? `With it, while it was ${refusal.halted ? "halted" : "down"}` : "Within its reach", refusal.near),
      ...placeRows(isOut ? "Elsewhere" : "Out of its reach", refusal.far),
      ...(refusal.open ? placeRows("Awaiting an answer", refusal.open) : []),
      ...(refusal.excess ? placeRows("Less what is counted, but not there", refusal.excess) : []),
      BigInt(heading.floor) !== 0n && tableRow("tr", el("b", "The floor"), el("b", units(heading.floor))),
      tableRow("tr.total", "True value", units(valueOf(truth.slack))))),
  ];
}

/**
 * @param {Refusal} refusal
 * @param {string} name
 * @param {Amount} spend
 */
function verdictOn({ cause, existed, least, near = [], excess = [], unheld, halted }, name, spend) {
  const [needed, reach] = [units(spend), total(near.map((place) => place.units))];
  const some = (/** @type {bigint} */ amount) => (amount > 0 ? `only ${units(amount)}` : "nothing");
  if (cause === "late" && reach - BigInt(unheld) < BigInt(spend)) {
    return `Late. The spend needed ${needed}, and ${some(reach - BigInt(unheld))} was held within the reach of ${name}. Another ${units(unheld)} was in no balance.`;
  }
  if (cause === "partition" && reach >= BigInt(spend)) {
    const surplus = units(total(excess.map((place) => place.units)));
    return `Out of reach. ${units(existed)} existed, enough for the spend of ${needed}. ${units(reach)} was counted within the reach of ${name}, but up to ${surplus} of that was not there.`;
  }
  return {
    sold_out: least === existed
      ? `Sold out. The spend needed ${needed}, and ${some(BigInt(existed))} was left to spend anywhere. Any safe design refuses it.`
      : `Sold out. The spend needed ${needed}, and at one moment while it was open ${some(BigInt(least))} was left to spend anywhere.`,
    down: `Down. ${units(existed)} existed, enough for the spend of ${needed}, but ${name} ${halted ? "had halted" : "was not running"}.`,
    partition: `Out of reach. ${units(existed)} existed, enough for the spend of ${needed}, but ${some(reach)} was within the reach of ${name}.`,
    late: `Late. ${units(reach)} was within the reach of ${name}, enough for the spend of ${needed}, but the design did not bring it to this spend in time.`,
  }[cause];
}

/**
 * @param {string} title
 * @param {Place[]} places
 */
function placeRows(title, places = []) {
  return [
    tableRow("tr", el("b", title), el("b", units(total(places.map((place) => place.units))))),
    ...places.map((place) => tableRow("tr.part", el("span", el("bdi", place.name), place.note && el("span.quiet", ` · ${place.note}`)), units(place.units))),
  ];
}
