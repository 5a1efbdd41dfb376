// The strip that shows the whole run, on which a part of it is chosen.
import { roundTimes } from "./axis.js";
import { causes, heading, isThinned } from "./data.js";
import { byId } from "./dom.js";
import { clock } from "./format.js";
import { drawGlyph, glyphs } from "./glyphs.js";
import { drawLabels } from "./labels.js";
import { hatching, line, penFor, shade, themed, trace } from "./paint.js";
import { view } from "./view.js";

/** @import { Cause } from "./data.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */
/** @import { Pen } from "./paint.js" */

const { slices, width: sliceWidth } = heading.overview;
export const runLength = Math.max(heading.overview.span, sliceWidth);

/** The top and bottom of each row, which timeline.css names. */
const rows = { times: 11, value: [22, 50], refusals: [57, 76], splits: [80, 84], downtime: [86, 90] };

/** Whether the detail is less than the whole run. */
export const isPartial = heading.detail.firstStep > 0 || heading.detail.full || isThinned || heading.detail.to < heading.overview.end;

/** @param {Frame} frame */
export function drawOverview(frame) {
  const [pen, height] = [penFor(byId("overview-canvas")), byId("overview").clientHeight];
  const x = (/** @type {number} */ time) => frame.left + (Math.min(time, runLength) / runLength) * (frame.right - frame.left);
  /** @type {(times: number[]) => [number, number, number, number]} */
  const box = ([from, to]) => [x(from), 19, Math.max(x(to) - x(from), 2), height - 21];
  /** @type {Label[]} */
  const labels = roundTimes(0, runLength, frame.right - frame.left).map(({ time, text }) => ({ text, spots: [[x(time), rows.times]], rank: 0, bare: true }));

  if (isPartial) {
    const { from, to } = heading.detail;
    shade(pen, box([from, to]), "transfer", 0.1);
    labels.push({ text: "detail", spots: [[x((from + to) / 2), rows.times]], rank: 1, colour: "transfer", bold: true });
  }
  if (heading.overview.end > runLength) {
    labels.push({ text: `then settling, until ${clock(heading.overview.end, heading.overview.end / 200)}`, spots: [[frame.right, rows.times]], rank: 0.5 });
  }
  if (heading.period && heading.period.length <= runLength) {
    line(pen, [x(heading.period.length), 18, x(heading.period.length), height], "ink", 1, [5, 3]);
    labels.push({ text: "period ends", spots: [[x(heading.period.length), rows.times]], rank: 1.5, colour: "ink", bold: true });
  }
  drawValue(pen, x);
  drawTrouble(pen, x);
  for (const { invariant, time_ns: time } of heading.violations) {
    line(pen, [x(time), 18, x(time), height], "bad", 1.5);
    const text = `${invariant} breaks${time > runLength ? ` later, at ${clock(time, time / 200)}` : ""}`;
    labels.push({ text, spots: [[x(time), rows.times]], rank: invariant === heading.foremost ? 3 : 2, colour: "bad", bold: true });
  }
  [pen.strokeStyle, pen.lineWidth] = [themed("transfer"), 1.5];
  if (isPartial || view.right - view.left < view.scale.end - view.scale.start) pen.strokeRect(...box(view.times()));
  const asked = view.choosing ?? view.wanted;
  if (asked) {
    pen.setLineDash([4, 3]);
    pen.strokeStyle = themed("ink");
    pen.strokeRect(...box(asked));
  }
  drawLabels(pen, labels, frame);
}

/**
 * @param {Pen} pen
 * @param {(time: number) => number} x
 */
function drawValue(pen, x) {
  const [most, least] = [Math.max(1, ...slices.map(({ high }) => Number(high))), Math.min(0, ...slices.map(({ low }) => Number(low)))];
  const [top, bottom] = rows.value;
  const y = (/** @type {number | string} */ slack) => top + ((most - Number(slack)) / (most - least)) * (bottom - top);
  const points = slices.flatMap(({ high, low }, i) => [x(i * sliceWidth), y(high), x((i + 1) * sliceWidth), y(low)]);
  trace(pen, [x(0), y(0), ...points, x(runLength), y(0)]);
  [pen.fillStyle, pen.globalAlpha] = [themed("lane"), 0.22];
  pen.fill();
  pen.globalAlpha = 1;
  line(pen, [x(0), y(0), x(runLength), y(0)], "quiet", 1, [4, 3]);
  line(pen, points, "ink", 1.2);
}

/**
 * Draws refusals as bars, the avoidable ones at the foot, and outages as strips.
 * @param {Pen} pen
 * @param {(time: number) => number} x
 */
function drawTrouble(pen, x) {
  const most = Math.max(...slices.map(({ refused }) => refused.reduce((a, b) => a + b)));
  const stripes = hatching(pen, "ink", 3);
  line(pen, [x(0), rows.refusals[1] + 0.5, x(runLength), rows.refusals[1] + 0.5], "rule");
  /** @type {{cause: Cause, x: number}[]} */
  const marks = [];
  const lastSeen = causes.map(() => -Infinity);
  slices.forEach(({ refused, split, out }, i) => {
    const left = Math.floor(x(i * sliceWidth));
    const width = Math.max(Math.floor(x((i + 1) * sliceWidth)) - left, 1);
    let bottom = rows.refusals[1];
    for (const cause of causes.toReversed()) {
      const count = refused[causes.indexOf(cause)];
      const height = count && Math.max((count / most) * (rows.refusals[1] - rows.refusals[0]), 2.5);
      shade(pen, [left, (bottom -= height), width, height], cause === "sold_out" ? "lane" : glyphs[cause].colour);
      if (count === 0) continue;
      // A cause's mark stands where each spell of it begins.
      if (left - lastSeen[causes.indexOf(cause)] > 24) marks.push({ cause, x: Math.max(left, (marks.at(-1)?.x ?? 0) + 9) });
      lastSeen[causes.indexOf(cause)] = left;
    }
    if (split) shade(pen, [left, rows.splits[0], width, rows.splits[1] - rows.splits[0]], "partition");
    pen.fillStyle = stripes;
    if (out) pen.fillRect(left, rows.downtime[0], width, rows.downtime[1] - rows.downtime[0]);
  });
  for (const mark of marks) drawGlyph(pen, glyphs[mark.cause], mark.x, rows.refusals[0] + 2, 0.65);
  slices.forEach(({ newLeader }, i) => newLeader && drawGlyph(pen, glyphs.lead, x(i * sliceWidth), rows.splits[1], 0.9));
}
