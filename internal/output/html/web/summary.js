// What the panel says of the run when nothing is selected.
import { causes, hasRetries, heading, moments } from "./data.js";
import { commandBox, el, fill, tableHead, tableRow } from "./dom.js";
import { clock, counted, units } from "./format.js";
import { glyphs } from "./glyphs.js";
import { glyphSwatch } from "./legend.js";
import { linkTo, windowCommand } from "./links.js";
import { goToFirst } from "./refusals.js";
import { view } from "./view.js";

/** @import { Tally } from "./data.js" */
/** @import { Glyph } from "./glyphs.js" */

export function aboutRun() {
  return [
    el("h2", heading.period ? "This period" : heading.counter ? "This counter" : "This run"),
    el("p", `${counted(heading.names.length, "replica")} and ${counted(heading.events, "event")} in ${clock(heading.overview.end, 1e6)}.`),
    ...ordersTable(),
    valueTable(),
    BigInt(heading.chargedTwice) > 0n && el("p", `Retries were charged twice for ${units(heading.chargedTwice)}. The true value has only those that were answered as served.`),
    ...aboutLeaders(),
    ...heading.violations.flatMap(({ invariant, time_ns: time, detail }) => {
      const index = moments.findIndex((moment) => moment.invariant === invariant);
      return [
        el("h3", `${invariant} broke at ${clock(time)}`),
        el("p", `${detail}. `, index >= 0 ? linkTo(index, "Show it") : "It lies outside the detail. This draws it:"),
        index < 0 && windowCommand(`violation:${invariant}`),
      ];
    }),
    heading.ways && otherParts(heading.ways),
    el("h3", "Look around"),
    el("ul",
      el("li", "Click a refusal for why it was refused."),
      el("li", "Click any event for what its replica believed, and all that led to it."),
      el("li", "← and → step from event to event. With Shift, they pan."),
      el("li", "+ and − zoom, as does Ctrl with the wheel. Drag to pan."),
      el("li", "Drag over the overview, above, to go to a part of it. Or Tab to it, and use the arrows and Enter.")),
    el("h3", heading.ways ? "Run this part alone" : "Run it again"),
    commandBox(heading.command),
  ];
}

function ordersTable() {
  const [{ requested, served, unanswered, refused }, { attempts }] = [heading.spends, heading.overview];
  if (requested.count === 0) return [];
  /** @type {(tag: string, name: Node | string, orders: Tally, tries: number) => HTMLElement | false} */
  const row = (tag, name, orders, tries) => orders.count + tries > 0 && tableRow(tag, name, units(orders.count), units(orders.units), ...(hasRetries ? [units(tries)] : []));
  /** @type {(glyph: Glyph, onclick?: () => void) => HTMLElement} */
  const label = (glyph, onclick) => el("span", glyphSwatch(glyph), onclick ? Object.assign(el("button.link", glyph.name), { onclick }) : glyph.name);
  const drained = requested.count - heading.ordered;
  return [
    el("table.orders", tableHead("Spends", "orders", "units", ...(hasRetries ? ["attempts"] : [])), el("tbody",
      row("tr", label(glyphs.served), served, attempts.served),
      ...causes.map((cause, n) => row("tr", label(glyphs[cause], () => goToFirst(cause)), refused[cause], attempts.refused[n])),
      row("tr", label(glyphs.unknown), unanswered, attempts.unanswered),
      row("tr.total", "requested", requested, attempts.made))),
    hasRetries && el("p.quiet", "An order counts once, by how it ended. The lanes and the overview show every attempt."),
    drained > 0 && el("p.quiet", `The drain made ${units(drained)} of these, and no client.`),
    heading.lost > 0 && el("p", `An ideal counter would have sold ${counted(heading.lost, "unit")} more.`),
  ];
}

function valueTable() {
  const { deposited, released, served, probed } = heading.overview.flows;
  /** @type {[string, bigint][]} */
  const changes = [["deposited", BigInt(deposited)], ["served", -BigInt(served)], ["released from holds", BigInt(released)], ["spent by probes", -BigInt(probed)]];
  const twice = BigInt(served) - BigInt(heading.spends.served.units);
  return el("table.value", tableHead("True value", "units"), el("tbody",
    tableRow("tr", "at the start", units(heading.initial)),
    ...changes.map(([name, change]) => change !== 0n && tableRow("tr",
      el("span", name, name === "served" && twice > 0n && el("span.quiet", ` · ${units(twice)} to attempts that their clients had left`)), (change > 0n ? "+" : "") + units(change))),
    tableRow("tr.total", "at the end", units(changes.reduce((sum, [, change]) => sum + change, BigInt(heading.initial))))));
}

function aboutLeaders() {
  const { leaders, leaderChanges } = heading.overview;
  if (!leaders) return [];
  const items = leaders.map(({ replica, step, time }) => {
    const index = moments.findIndex((moment) => moment.kind === "lead" && moment.step === step && moment.at === replica);
    const onclick = () => (index >= 0 ? view.visit(index) : view.choose(Math.max(time - 1e9, 0), time + 1e9));
    return el("li", Object.assign(el("button.link", el("bdi", heading.names[replica])), { onclick }), ` from ${clock(time, 1e6)}`);
  });
  const untold = leaderChanges + 1 - leaders.length;
  return [
    el("h3", leaderChanges > 0 ? `The leader changed ${leaderChanges === 1 ? "once" : `${units(leaderChanges)} times`}` : "The leader"),
    el("ul.leaders", ...items, untold > 0 && el("li.quiet", `and ${units(untold)} more`)),
  ];
}

/** @param {NonNullable<typeof heading.ways>} ways */
function otherParts(ways) {
  const box = el("div");
  const items = ways.map(({ name, note }, n) => el("li", Object.assign(el("button.link", name), { onclick: () => choose(n) }), note && el("span.quiet", ` · ${note}`)));
  const choose = (/** @type {number} */ chosen) => {
    items.forEach((item, n) => (item.ariaCurrent = n === chosen ? "true" : null));
    fill(box, [commandBox(`${ways[chosen].command} --html part.html`)]);
  };
  choose(0);
  const flags = [heading.counter && "--counter NAME", heading.period && "--period N"].filter(Boolean);
  const section = el("section", el("h3", "Draw another part"), el("ul", ...items), box, el("p.quiet", `Pick any other with ${flags.join(" and ")}.`));
  return Object.assign(section, { id: "ways" });
}
