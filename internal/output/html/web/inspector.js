// The panel that explains the selection, or the run when nothing is selected.
import { heading, isThinned, moments } from "./data.js";
import { byId, el, fill, tableHead, tableRow } from "./dom.js";
import { clock, counted, total, units } from "./format.js";
import { linkTo, timesCommand, windowCommand } from "./links.js";
import { counterpart, flightOf } from "./messages.js";
import { aboutOrder } from "./orders.js";
import { beliefAfter, truthAfter, valueOf } from "./state.js";
import { aboutRun } from "./summary.js";
import { view } from "./view.js";
import { whyRefused } from "./why.js";

/** @import { Child } from "./dom.js" */

const mostViewRows = 24;

export function drawInspector() {
  const content = view.wanted ? aboutWanted(...view.wanted) : view.selected < 0 ? aboutRun() : aboutMoment(view.selected);
  const isAnswer = view.wanted !== null || view.selected >= 0;
  const close = Object.assign(el("button.close", "×"), { ariaLabel: "Close", title: "Esc", onclick: () => view.select(-1) });
  fill(byId("inspector"), [isAnswer && close, ...content]).scrollTop = 0;
  byId("inspector").classList.toggle("answer", isAnswer);
}

/**
 * @param {number} from
 * @param {number} to
 */
function aboutWanted(from, to) {
  const [{ detail }, refusal] = [heading, view.wantedRefusal];
  const draws = refusal ? "that refusal whole, and opens on it" : "the part that you chose, or as much from its start as fits";
  return [
    el("h2", refusal ? `A refusal at about ${clock(from, to - from)}` : `${clock(from, (to - from) / 100)} to ${clock(to, (to - from) / 100)}`),
    el("p", `This page has detail only ${isThinned ? `for ${heading.names[detail.only] ?? "one order"}, ` : ""}from ${clock(detail.from)} to ${clock(detail.to)}. This command draws ${draws}:`),
    refusal ? windowCommand(`refusal:${refusal}`) : timesCommand(from, to),
  ];
}

/** @param {number} index */
function aboutMoment(index) {
  const { step, time, lines = [], untold, refusal, invariant, at, balance } = moments[index];
  const isFollowed = !isThinned || at === heading.detail.only;
  const change = balance === undefined ? [] : [`${heading.names[at]} now holds ${units(balance)}${isFollowed ? `; it held ${units(truthAfter(index - 1).balances[at])}` : ""}`];
  const [title = `${heading.names[at]} changes its accounts`, ...rest] = [...lines.slice(0, 1), ...change, ...lines.slice(1)];
  /** @type {Child[]} */
  let story = [el("h2", title), el("ul", ...rest.map((text) => el("li", text)), untold !== undefined && el("li.quiet", `and ${units(untold)} more`))];
  if (refusal) {
    story = [el("h2", "Why was this refused?"), ...whyRefused(index, refusal, aboutOrder(index))];
  } else if (invariant) {
    const sentences = heading.explanations.find((explanation) => explanation.invariant === invariant)?.sentences ?? [];
    story = [el("h2", `${invariant} breaks`), ...sentences.map((sentence) => el("p.lead", sentence))];
  }
  const inRun = heading.period?.start ? ` · ${clock(heading.period.start + time)} into the run` : "";
  return [el("p.quiet", `step ${step} · ${clock(time)}${inRun}`), ...story, ...(refusal ? [] : [related(index), ...aboutOrder(index)]), ...beliefAndTruth(index), ...aboutPast(index)];
}

/**
 * Returns a link to the other end of a request or a message.
 * @param {number} index
 */
function related(index) {
  const [other, source] = [counterpart.get(index), flightOf.get(moments[index].got?.id ?? -1)];
  const apart = (/** @type {number} */ i) => clock(Math.abs(moments[i].time - moments[index].time));
  if (source) return el("p", linkTo(source.sent, `Sent ${apart(source.sent)} earlier`));
  if (other === undefined) return null;
  const outcome = { served: "Served", refused: "Refused" }[moments[other].kind] ?? "Left unanswered";
  return el("p", linkTo(other, other < index ? `Asked ${apart(other)} earlier` : `${outcome} ${apart(other)} later`));
}

/**
 * @param {ReturnType<typeof truthAfter>} truth
 * @param {number} lane
 */
function conditionOf({ down, halted, leads }, lane) {
  const word = down[lane] ? "down" : halted[lane] ? "halted" : leads[lane] && "leads";
  return word && el("span.quiet", ` · ${word}`);
}

/** @param {number} index */
function beliefAndTruth(index) {
  const { at, blind } = moments[index];
  const [truth, belief] = [truthAfter(index), at < 0 || blind ? null : beliefAfter(index)];
  const error = (/** @type {number} */ lane) => BigInt(belief?.[lane] ?? truth.balances[lane]) - BigInt(truth.balances[lane]);
  const weight = (/** @type {number} */ lane) => (lane === at ? Infinity : Math.abs(Number(belief ? error(lane) : truth.balances[lane])));
  const lanes = [...heading.names.keys()].sort((a, b) => weight(b) - weight(a)).slice(0, mostViewRows).sort((a, b) => a - b);
  /** @type {(tag: string, name: Node | string, believed: string, held: string, off: bigint) => HTMLElement} */
  const row = (tag, name, believed, held, off) =>
    belief ? tableRow(tag, name, believed, held, off === 0n ? "" : el("span.differs", (off > 0 ? "+" : "") + units(off))) : tableRow(tag, name, held);
  const [held, believed] = [total(truth.balances), total((belief ?? []).map((amount) => amount ?? 0))];
  const unheld = BigInt(truth.slack) - held;
  const complete = belief !== null && !belief.includes(null);
  const left = heading.names.length - lanes.length;
  return [
    el("h3", belief ? `What ${heading.names[at]} believed, beside the truth` : "What each replica held"),
    el("table.beliefs", belief ? tableHead("", "believed", "true", "off by") : null, el("tbody",
      ...lanes.map((lane) => row("tr", el("span", el("bdi", heading.names[lane]), conditionOf(truth, lane)),
        belief?.[lane] === null ? "unknown" : units(belief?.[lane] ?? 0), units(truth.balances[lane]), error(lane))),
      row("tr.total", "All balances", complete ? units(believed) : "", units(held), complete ? believed - held : 0n),
      unheld !== 0n && row("tr", unheld > 0n ? "In no balance" : "Less what is held, but not there", "", units(unheld > 0n ? unheld : -unheld), 0n),
      BigInt(heading.floor) !== 0n && row("tr", "The floor", "", units(heading.floor), 0n),
      row("tr", "True value", "", units(valueOf(truth.slack)), 0n))),
    left > 0 && el("p.quiet", `Not listed: ${counted(left, "replica")} ${belief ? "about which it was no further off" : "that held no more"}.`),
    at >= 0 && moments.every((moment) => moment.at < 0 || moment.blind) && el("p.quiet", "This design does not report what a replica believes of the others."),
  ];
}

/** @param {number} index */
function aboutPast(index) {
  const { past } = view;
  if (!past) return [];
  const events = view.scale.shown.filter((i) => past.has[i] && i !== index).length;
  const reach = `${counted(events, "event")} at ${counted(new Set(past.stretches.map(({ lane }) => lane)).size, "replica")}`;
  const raced = moments.some(({ concurrent }, i) => concurrent && past.has[i]);
  return [
    el("h3", "Causal past"),
    el("p", `The highlighted stretches could have led to this: ${reach}${heading.detail.firstStep > 0 ? ", since the detail begins" : ""}. The rest is dimmed.`,
      isThinned && " More led to it, in the events that this page leaves out.",
      raced && " Stars mark concurrent writes: neither was made with knowledge of the other."),
  ];
}
