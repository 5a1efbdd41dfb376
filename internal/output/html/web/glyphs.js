// The marks and arrows. Each kind has a shape of its own, so that colour only helps.
import { line, themed, trace } from "./paint.js";

/** @import { Pen } from "./paint.js" */
/** @import { Letter, Moment } from "./data.js" */

/**
 * outline is a polygon, or a circle's radius; strokes are drawn over it.
 * @typedef {{name: string, colour: string, outline?: number | number[], hollow?: boolean, strokes?: number[][]}} Glyph
 * @satisfies {Record<string, Glyph>}
 */
export const glyphs = {
  request: { name: "client asks", colour: "ink", outline: 3.5, hollow: true },
  served: { name: "served", colour: "good", outline: 5.5, strokes: [[-2.6, 0.2, -0.7, 2.1, 2.7, -1.9]] },
  deposit: { name: "deposited", colour: "good", strokes: [[-4.5, 0, 4.5, 0], [0, -4.5, 0, 4.5]] },
  release: { name: "hold released", colour: "good", strokes: [[4, 5, 4, -2, -4, -2], [-0.5, -5.5, -4.5, -2, -0.5, 1.5]] },
  sold_out: { name: "refused: sold out", colour: "quiet", outline: [-4, -4, 4, -4, 4, 4, -4, 4], hollow: true },
  partition: { name: "refused: partition", colour: "partition", outline: [0, -6.5, 6.5, 5, -6.5, 5] },
  late: { name: "refused: late", colour: "late", outline: [0, -6.5, 6, 0, 0, 6.5, -6, 0] },
  down: { name: "refused: down", colour: "ink", outline: [-5.5, -4.5, 5.5, -4.5, 0, 5.5], hollow: true },
  declined: { name: "deposit or grant refused", colour: "ink", outline: 5, hollow: true, strokes: [[-3.5, 3.5, 3.5, -3.5]] },
  unknown: { name: "unanswered", colour: "ink", outline: 5, hollow: true, strokes: [[-2.2, 0, 2.2, 0]] },
  crash: { name: "crash", colour: "ink", outline: [-5.5, -5.5, 5.5, -5.5, 5.5, 5.5, -5.5, 5.5], strokes: [[-2.6, -2.6, 2.6, 2.6], [-2.6, 2.6, 2.6, -2.6]] },
  restart: { name: "restart", colour: "ink", outline: [-4, -6, 6, 0, -4, 6] },
  fault: { name: "pause, backup or clock fault", colour: "ink", strokes: [[-2, -5, -2, 5], [2, -5, 2, 5]] },
  lead: { name: "takes the lead", colour: "transfer", outline: [-6.5, 5, -6.5, -5, -3, -1, 0, -6.5, 3, -1, 6.5, -5, 6.5, 5] },
  stepDown: { name: "steps down", colour: "transfer", outline: [-5, 4, -5, -4, -2.3, -0.8, 0, -5, 2.3, -0.8, 5, -4, 5, 4], hollow: true },
  lost: { name: "message lost", colour: "bad", strokes: [[-3.5, -3.5, 3.5, 3.5], [-3.5, 3.5, 3.5, -3.5]] },
  step: { name: "other step", colour: "quiet", outline: 2.2 },
};

/** @type {Record<string, Glyph>} */
const glyphsByKind = {
  request: glyphs.request, retry: glyphs.request, unknown: glyphs.unknown, refused: glyphs.declined,
  crash: glyphs.crash, restart: glyphs.restart, drop: glyphs.lost, lead: glyphs.lead, step_down: glyphs.stepDown,
  pause: glyphs.fault, resume: glyphs.fault, backup: glyphs.fault,
  damage: glyphs.fault, halt: glyphs.crash, lose: glyphs.crash, clock_jump: glyphs.fault, clock_drift: glyphs.fault,
};

/**
 * @param {Moment} moment
 * @returns {Glyph}
 */
export function glyphOf({ kind, type, hold, refusal }) {
  if (refusal) return glyphs[refusal.cause];
  if (kind === "served" && hold) return glyphs.release;
  if (kind === "served") return type === "deposit" ? glyphs.deposit : glyphs.served;
  return glyphsByKind[kind] ?? glyphs.step;
}

/**
 * @param {Pen} pen
 * @param {Glyph} glyph
 * @param {number} x
 * @param {number} y
 */
export function drawGlyph(pen, { colour, outline, hollow, strokes }, x, y, size = 1) {
  const moved = (/** @type {number[]} */ points) => points.map((offset, i) => (i % 2 ? y : x) + offset * size);
  if (outline) {
    trace(pen, typeof outline === "number" ? [] : moved(outline));
    if (typeof outline === "number") pen.arc(x, y, outline * size, 0, 2 * Math.PI);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [themed(hollow ? "paper" : colour), themed(hollow ? colour : "paper"), 1.5 * size];
    if (!hollow) pen.stroke();
    pen.fill();
    if (hollow) pen.stroke();
  }
  for (const stroke of strokes ?? []) line(pen, moved(stroke), outline && !hollow ? "paper" : colour, 1.7 * size);
}

/** @type {Record<Letter["class"], {name: string, colour: string, width: number, dashes: number[], head: number}>} */
export const arrowStyles = {
  transfer: { name: "budget transfer", colour: "transfer", width: 2.2, dashes: [], head: 9 },
  request: { name: "request or reply", colour: "quiet", width: 1.2, dashes: [5, 3], head: 7 },
  gossip: { name: "gossip", colour: "lane", width: 1, dashes: [1.5, 2.5], head: 5 },
};

/**
 * @param {Pen} pen
 * @param {Letter["class"]} kind
 * @param {number[]} ends Two points.
 * @param {number} gap How far short of the second point the tip stops. Below 0, there is no tip.
 */
export function drawArrow(pen, kind, [x0, y0, x1, y1], gap, size = 1) {
  const { colour, width, dashes, head } = arrowStyles[kind];
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  const back = (/** @type {number} */ by, aside = 0) => [x1 - dx * by - dy * aside, y1 - dy * by + dx * aside];
  const [base, wing] = [gap + head * size, 0.42 * head * size];
  line(pen, [x0, y0, ...back(gap < 0 ? 0 : base - 1)], colour, width * size, dashes);
  if (gap < 0) return;
  trace(pen, [...back(gap), ...back(base, wing), ...back(base, -wing)]);
  pen.fillStyle = themed(colour);
  pen.fill();
}
