// The timeline page: draws everything again whenever the view changes.
import { drawAxis } from "./axis.js";
import { listenToButtons, listenToLanes } from "./controls.js";
import { heading } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { clock, units } from "./format.js";
import { Frame } from "./frame.js";
import { drawInspector } from "./inspector.js";
import { drawLanes } from "./lanes.js";
import { drawLegend } from "./legend.js";
import { fitNames, followSelection, gutterWidth, listenToNames } from "./names.js";
import { drawOverview, isPartial, listenToOverview } from "./overview.js";
import { forgetTheme } from "./paint.js";
import { drawStock } from "./stock.js";
import { view, violationIndex } from "./view.js";

const measure = () => new Frame(gutterWidth());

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
  const { from, to, firstStep, lastStep, full } = heading.detail;
  const steps = Math.max(lastStep - Math.max(firstStep, 1) + 1, 0);
  fill(byId("left-out"), [
    el("b", `Detail from ${clock(from, 1e5)} to ${clock(to, 1e5)}`),
    `: ${units(steps)} of ${units(heading.events)} events${full ? ", all that fit" : ""}. `,
    `The other ${units(heading.events - steps)} show only in the overview; drag on it to choose another part.`,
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
});
byId("scroller").onscroll = drawSoon;
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  forgetTheme();
  drawLegend();
  if (view.selected < 0) drawInspector();
  drawSoon();
};
if (violationIndex >= 0) view.visit(violationIndex);
else view.select(-1);
