// The timeline page: draws everything again whenever the view changes.
import { drawAxis } from "./axis.js";
import { listenToOverview } from "./choosing.js";
import { listenToButtons, listenToLanes } from "./controls.js";
import { heading, moments } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { clock, units } from "./format.js";
import { Frame } from "./frame.js";
import { drawInspector } from "./inspector.js";
import { drawLanes } from "./lanes.js";
import { drawLegend } from "./legend.js";
import { fitNames, followSelection, gutter, listenToNames } from "./names.js";
import { drawOverview, isPartial } from "./overview.js";
import { forgetTheme } from "./paint.js";
import { refusalIndexes } from "./refusals.js";
import { drawStock } from "./stock.js";
import { view, violationIndex } from "./view.js";

const measure = () => new Frame(gutter());

function drawAll() {
  const frame = measure();
  fitNames(frame);
  drawOverview(frame);
  drawAxis(frame);
  drawStock(frame);
  const [complete, [from, to]] = [drawLanes(frame), view.times()];
  const thinned = complete ? "" : " · zoom in to see every message";
  byId("span").textContent = `${clock(from, (to - from) / 100)} to ${clock(to, (to - from) / 100)}${thinned}`;
  document.body.ariaBusy = "false";
}

function drawSoon() {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  requestAnimationFrame(drawAll);
}

function sayWhatIsLeftOut() {
  const { from, to, firstStep, lastStep, full, only, oneOrder } = heading.detail;
  const steps = Math.max(lastStep - Math.max(firstStep, 1) + 1, 0);
  fill(byId("left-out"), [
    el("b", `Detail from ${clock(from, 1e5)} to ${clock(to, 1e5)}`),
    `: ${units(steps)} of ${units(heading.events)} events${full ? ", all that fit" : ""}. `,
    `The other ${units(heading.events - steps)} show only in the overview; drag on it to choose another part.`,
    only >= 0 && ` To fit, the detail has only the events of ${heading.names[only]}, the other ends of its messages, and faults.`,
    oneOrder && " To fit, the detail has only the requests of one order, and faults.",
  ]).hidden = false;
}

if (isPartial) sayWhatIsLeftOut();
drawLegend();
fitNames(measure());
listenToButtons();
listenToNames(drawSoon);
listenToLanes(measure);
listenToOverview(measure);
view.addEventListener("move", drawSoon);
view.addEventListener("select", () => {
  drawInspector();
  followSelection();
  drawSoon();
  requestAnimationFrame(() => byId("cursor").scrollIntoView({ block: "nearest" })); // the answer may lie over it
});
byId("scroller").onscroll = drawSoon;
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  forgetTheme();
  drawLegend();
  if (view.selected < 0) drawInspector();
  drawSoon();
};
const opening = refusalIndexes.get(heading.refusal) ?? violationIndex;
if (heading.order) view.select(moments.findLastIndex(({ op }) => op === heading.order));
else if (opening >= 0) view.visit(opening);
else view.select(-1);
