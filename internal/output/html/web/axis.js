// Draws the times above the lanes, with a flag for each violation and partition.
import { moments } from "./data.js";
import { byId } from "./dom.js";
import { clock, roundInterval } from "./format.js";
import { drawLabels } from "./labels.js";
import { outages } from "./outages.js";
import { line, penFor, shade, write } from "./paint.js";
import { view } from "./view.js";

/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */

/**
 * Returns round times between two, about 100 pixels apart.
 * @param {number} from
 * @param {number} to
 * @param {number} pixels
 */
export function roundTimes(from, to, pixels) {
  const interval = roundInterval(((to - from) * 90) / Math.max(pixels, 90));
  const first = Math.ceil(from / interval);
  return Array.from({ length: Math.floor(to / interval) - first + 1 }, (_, n) => {
    const time = (first + n) * interval;
    return { time, text: clock(time, interval) };
  });
}

/** @param {Frame} frame */
export function drawAxis(frame) {
  const pen = penFor(byId("axis"));
  const [middle, bottom] = [11, byId("axis").clientHeight - 0.5];
  write(pen, view.scale.toScale ? "time" : "time, not to scale", 16, middle);
  frame.clip(pen);
  /** @type {Label[]} */
  const labels = [];
  /** @type {(text: string, x: number, rank: number) => void} */
  const tick = (text, x, rank) => {
    labels.push({ text: ` ${text} `, spots: [[x, middle]], rank, bare: true });
    line(pen, [x, bottom - 4, x, bottom], "lane");
  };
  if (view.scale.toScale) {
    const [from, to] = view.times();
    for (const { time, text } of roundTimes(from, to, frame.right - frame.left)) tick(text, frame.xAt(time), 0);
  } else {
    let [lastX, lastTime] = [-Infinity, -1];
    for (const i of frame.inSight) {
      if (frame.x(i) - lastX < 72 || moments[i].time === lastTime) continue;
      [lastX, lastTime] = [frame.x(i), moments[i].time];
      tick(clock(lastTime, 1e5), lastX, 0);
    }
  }
  line(pen, [frame.left, bottom, frame.right, bottom], "rule");
  for (const outage of outages.filter(({ kind }) => kind === "partition")) {
    const [x0, x1] = frame.between(outage);
    if (x1 < x0) continue;
    shade(pen, [x0, bottom - 2.5, Math.max(x1 - x0, 1), 3], "partition");
    const spots = [0.5, 0.4, 0.6, 0.3, 0.7].map((share) => [x0 + share * (x1 - x0), middle]);
    if (x1 - x0 > 30) labels.push({ text: "partition", spots, rank: -1, colour: "partition", bold: true });
  }
  if (frame.periodEnd !== null) labels.push({ text: "period ends", spots: [[frame.periodEnd, middle]], rank: 1, colour: "ink", bold: true });
  for (const i of frame.violations()) {
    labels.push({ text: `${moments[i].invariant} breaks`, spots: [[frame.x(i), middle]], rank: i === view.selected ? 3 : 2, colour: "bad", bold: true });
    line(pen, [frame.x(i), bottom - 6, frame.x(i), bottom + 1], "bad", 1.5);
  }
  drawLabels(pen, labels, frame);
}
