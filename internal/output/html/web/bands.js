// Draws outages, and who leads, as bands behind the lanes.
import { abridged } from "./abridge.js";
import { heading, moments } from "./data.js";
import { outages, reigns } from "./outages.js";
import { hatching, line, shade } from "./paint.js";

/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */
/** @import { Pen } from "./paint.js" */

const cutNames = abridged((name) => [...name].length <= 16);

/** In a period, the moment from which the simulator lifts the faults that the run itself goes on with; or -1. */
const checksBegin = heading.period ? moments.findIndex(({ kind }) => kind === "settle") : -1;

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Label[]} labels
 */
export function drawBands(pen, frame, labels) {
  if (checksBegin >= 0 && frame.x(checksBegin) < frame.right) {
    const [x0, x1] = frame.between({ from: checksBegin, to: -1 });
    shade(pen, [x0, 0, x1 - x0, frame.height], "lane", 0.25);
    labels.push({ text: x1 - x0 > 190 ? "checks, with all faults lifted" : "checks", spots: [[(x0 + x1) / 2, frame.height - 10]], rank: 7, bold: true });
  }
  const stripes = hatching(pen, "quiet");
  for (const outage of outages) {
    const [x0, x1] = frame.between(outage);
    if (x1 < frame.left || x0 > frame.right) continue;
    const [width, middle] = [Math.max(x1 - x0, 1), (x0 + x1) / 2];
    const [y, otherY] = outage.lanes.map((lane) => frame.y(lane));
    if (outage.groups) {
      drawPartition(pen, frame, outage.groups, x0, width, labels);
    } else if (outage.kind === "cut") {
      const edge = y + Math.sign(otherY - y) * Math.min(frame.laneHeight / 2, 30);
      const [from, to] = outage.lanes.map((lane) => cutNames[lane]);
      drawCut(pen, x0, width, edge);
      if (width > 60) labels.push({ text: `${from} → ${to} cut`, spots: [[middle, edge]], rank: 6, colour: "partition" });
    } else {
      const half = Math.min(frame.laneHeight / 2 - 2, 12);
      drawDowntime(pen, [x0, y - half, width, 2 * half], outage.kind === "paused" ? null : stripes);
      if (width > 60) labels.push({ text: outage.kind === "lost" ? "lost for good" : outage.kind, spots: [[middle, y]], rank: 6, colour: "ink", boxed: true });
    }
  }
  for (const reign of reigns) {
    const [[x0, x1], y] = [frame.between(reign), frame.y(reign.lane) + Math.min(frame.laneHeight / 2 - 3, 9)];
    if (x1 < frame.left || x0 > frame.right) continue;
    drawReign(pen, x0, Math.max(x1 - x0, 1), y);
    if (x1 - x0 > 60 && frame.laneHeight >= 40) labels.push({ text: "leads", spots: [0.5, 0.3, 0.7].map((share) => [x0 + share * (x1 - x0), y + 9]), rank: 5.5, colour: "transfer", bold: true });
  }
}

/**
 * @param {Pen} pen
 * @param {number} x
 * @param {number} width
 * @param {number} y
 */
export function drawReign(pen, x, width, y) {
  shade(pen, [x, y - 1.5, width, 3], "transfer", 0.6);
}

/**
 * @param {Pen} pen
 * @param {[number, number, number, number]} box
 * @param {CanvasPattern | null} stripes None for a pause.
 */
export function drawDowntime(pen, box, stripes) {
  shade(pen, box, "paper");
  shade(pen, box, "lane", stripes ? 0.25 : 0.45);
  if (!stripes) return;
  pen.fillStyle = stripes;
  pen.fillRect(...box);
}

/**
 * @param {Pen} pen
 * @param {number} x
 * @param {number} width
 * @param {number} y
 */
export function drawCut(pen, x, width, y) {
  shade(pen, [x, y - 3, width, 6], "partition", 0.14);
  line(pen, [x, y, x + width, y], "partition", 1.5, [2, 3]);
}

/**
 * Tints the sides, rules them apart, and gives each lane the letter of its side.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {number[][]} groups
 * @param {number} x
 * @param {number} width
 * @param {Label[]} labels
 */
function drawPartition(pen, frame, groups, x, width, labels) {
  const sides = heading.names.map(() => 0);
  groups.forEach((group, side) => group.forEach((lane) => (sides[lane] = side)));
  sides.forEach((side, lane) => {
    if (!frame.sees(lane)) return;
    const top = frame.top + lane * frame.laneHeight;
    shade(pen, [x, top, width, frame.laneHeight], "partition", side % 2 ? 0.17 : 0.06);
    if (lane > 0 && side !== sides[lane - 1]) line(pen, [x, top + 0.5, x + width, top + 0.5], "partition", frame.laneHeight < 40 ? 0.4 : 1, [7, 3]);
    if (frame.laneHeight >= 40 && side === sides[lane - 1]) return;
    const [name, roomy] = [side < 26 ? String.fromCharCode(65 + side) : String(side + 1), frame.laneHeight >= 40];
    const text = !roomy || width < 46 ? name : `${width > 160 && lane === 0 ? "partition, " : ""}side ${name}`;
    const spot = [Math.max(x, frame.left) + 6 + 2.8 * text.length, roomy ? top + 10 : frame.y(lane)];
    if (width > 18) labels.push({ text, spots: [spot], rank: 7, colour: "partition", bold: true, bare: roomy && frame.crowding < 6, boxed: !roomy });
  });
}
