// The panel that explains the selection, or the run when nothing is selected.
import { causes, heading, moments } from "./data.js";
import { byId, commandBox, el, fill, tableHead, tableRow } from "./dom.js";
import { clock, counted, total, units, windowFlag } from "./format.js";
import { glyphs } from "./glyphs.js";
import { glyphSwatch } from "./legend.js";
import { linkTo, windowCommand } from "./links.js";
import { counterpart, flightOf } from "./messages.js";
import { goToFirst } from "./refusals.js";
import { beliefAfter, truthAfter, valueOf } from "./state.js";
import { view } from "./view.js";
import { whyRefused } from "./why.js";

/** @import { Tally } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Glyph } from "./glyphs.js" */

const mostViewRows = 24;

export function drawInspector() {
  const content = view.wanted ? aboutWanted(...view.wanted) : view.selected < 0 ? aboutRun() : aboutMoment(view.selected);
  fill(byId("inspector"), content).scrollTop = 0;
  byId("inspector").classList.toggle("answer", view.wanted !== null || view.selected >= 0);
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
    el("p", `This page has detail only ${detail.only >= 0 ? `for ${heading.names[detail.only]}, ` : ""}from ${clock(detail.from)} to ${clock(detail.to)}. This command draws ${draws}:`),
    windowCommand(refusal ? `refusal:${refusal}` : windowFlag(from, to)),
  ];
}

function aboutRun() {
  const { requested, served, unanswered, refused } = heading.spends;
  /** @type {(glyph: Glyph, tally: Tally, onclick?: () => void) => HTMLElement | false} */
  const row = (glyph, { count, units: amount }, onclick) => count > 0 && tableRow("tr",
    el("span", glyphSwatch(glyph), onclick ? Object.assign(el("button.link", glyph.name), { onclick }) : glyph.name), units(count), units(amount));
  return [
    el("h2", "This run"),
    el("p", `${counted(heading.names.length, "replica")} and ${counted(heading.events, "event")} in ${clock(heading.overview.end, 1e6)}.`),
    requested.count > 0 && el("table", tableHead("Spends", "count", "units"), el("tbody",
      row(glyphs.served, served),
      ...causes.map((cause) => row(glyphs[cause], refused[cause], () => goToFirst(cause))),
      row(glyphs.unknown, unanswered),
      tableRow("tr.total", "requested", units(requested.count), units(requested.units)))),
    ...heading.violations.flatMap(({ invariant, time_ns: time, detail }) => {
      const index = moments.findIndex((moment) => moment.invariant === invariant);
      return [
        el("h3", `${invariant} broke at ${clock(time)}`),
        el("p", `${detail}. `, index >= 0 ? linkTo(index, "Show it") : "It lies outside the detail. This draws it:"),
        index < 0 && windowCommand(`violation:${invariant}`),
      ];
    }),
    el("h3", "Look around"),
    el("ul",
      el("li", "Click a refusal for why it was refused."),
      el("li", "Click any event for what its replica believed, and all that led to it."),
      el("li", "← and → step from event to event. With Shift, they pan."),
      el("li", "+ and − zoom, as does Ctrl with the wheel. Drag to pan."),
      el("li", "Drag over the whole run, above, to go to a part of it. Or Tab to it, and use the arrows and Enter.")),
    el("h3", "Run it again"),
    commandBox(heading.command),
  ];
}

/** @param {number} index */
function aboutMoment(index) {
  const { step, time, lines = [], untold, refusal, invariant, at, balance } = moments[index];
  const isFollowed = [-1, at].includes(heading.detail.only);
  const change = balance === undefined ? [] : [`${heading.names[at]} now holds ${units(balance)}${isFollowed ? `; it held ${units(truthAfter(index - 1).balances[at])}` : ""}`];
  const [title = `${heading.names[at]} changes its accounts`, ...rest] = [...lines.slice(0, 1), ...change, ...lines.slice(1)];
  /** @type {Child[]} */
  let story = [el("h2", title), el("ul", ...rest.map((text) => el("li", text)), untold !== undefined && el("li.quiet", `and ${units(untold)} more`))];
  if (refusal) {
    story = [el("h2", "Why was this refused?"), ...whyRefused(index, refusal)];
  } else if (invariant) {
    const sentences = heading.explanations.find((explanation) => explanation.invariant === invariant)?.sentences ?? [];
    story = [el("h2", `${invariant} breaks`), ...sentences.map((sentence) => el("p.lead", sentence))];
  }
  return [el("p.quiet", `step ${step} · ${clock(time)}`), ...story, !refusal && related(index), ...beliefAndTruth(index), ...aboutPast(index)];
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
      ...lanes.map((lane) => row("tr", el("span", el("bdi", heading.names[lane]), truth.down[lane] && el("span.quiet", " · down")),
        belief?.[lane] === null ? "unknown" : units(belief?.[lane] ?? 0), units(truth.balances[lane]), error(lane))),
      row("tr.total", "All balances", complete ? units(believed) : "", units(held), complete ? believed - held : 0n),
      unheld !== 0n && row("tr", unheld > 0n ? "In no balance" : "Held, but not there", "", units(unheld), 0n),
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
      heading.detail.only >= 0 && " More led to it, in the events that this page leaves out.",
      raced && " Stars mark concurrent writes: neither was made with knowledge of the other."),
  ];
}
