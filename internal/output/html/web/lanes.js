// Draws the lanes, and finds the moment under the pointer.
import { arrowsIn, drawArrows } from "./arrows.js";
import { drawBands } from "./bands.js";
import { heading, moments } from "./data.js";
import { byId } from "./dom.js";
import { drawLabels } from "./labels.js";
import { drawMarks, prominence } from "./marks.js";
import { courseOf } from "./orders.js";
import { line, penFor, shade, themed } from "./paint.js";
import { view } from "./view.js";

/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */

/**
 * Returns whether it drew every message in sight.
 * @param {Frame} frame
 */
export function drawLanes(frame) {
  const pen = penFor(byId("lanes-canvas"));
  /** @type {Label[]} */
  const labels = [];
  frame.clip(pen);
  heading.names.forEach((_, lane) => {
    if (frame.sees(lane)) line(pen, [frame.left, frame.y(lane), frame.right, frame.y(lane)], "lane");
  });
  drawBands(pen, frame, labels);
  for (const stretch of view.past?.stretches ?? []) {
    const [x0, x1] = frame.between(stretch);
    if (x1 >= x0) drawPast(pen, x0, x1, frame.y(stretch.lane), Math.min(frame.laneHeight / 5, 6));
  }
  drawRules(pen, frame, frame.height);
  const complete = drawArrows(pen, frame, labels);
  drawCourse(pen, frame);
  drawMarks(pen, frame, labels);
  drawLabels(pen, labels, frame);
  placeCursor(frame);
  return complete;
}

/**
 * Threads together the attempts of the selected order, and the release of its hold.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 */
function drawCourse(pen, frame) {
  const points = courseOf(view.selected).map((i) => [frame.x(i), frame.y(moments[i].at)]);
  pen.save();
  Object.assign(pen, { strokeStyle: themed("good"), lineWidth: 1.5 });
  pen.beginPath();
  points.forEach(([x, y], n) => {
    // A browser is slow to draw a curve that is far wider than the window.
    const near = (/** @type {number} */ far) => Math.min(Math.max(far, frame.left - 200), frame.right + 200);
    const [x0, y0] = points[n - 1] ?? [x, y];
    pen.moveTo(near(x0), y0);
    pen.quadraticCurveTo((near(x0) + near(x)) / 2, (y0 + y) / 2 - Math.min((near(x) - near(x0)) / 4, frame.laneHeight / 2, 50), near(x), y);
    pen.moveTo(near(x) + 8, y);
    pen.arc(near(x), y, 8, 0, 2 * Math.PI);
  });
  pen.stroke();
  pen.restore();
}

/**
 * Lights up a stretch of a lane, and thickens it for those who cannot see the colour.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x0
 * @param {number} x1
 * @param {number} y
 * @param {number} half
 */
export function drawPast(pen, x0, x1, y, half) {
  shade(pen, [x0, y - half, x1 - x0 + half, 2 * half], "past");
  line(pen, [x0, y, x1, y], "past-line", 2);
}

/**
 * Rules a line down a drawing at each violation, at the end of a period, and at the selection.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {number} height
 */
export function drawRules(pen, frame, height) {
  for (const i of frame.violations()) line(pen, [frame.x(i), 0, frame.x(i), height], "bad", 1.5);
  if (frame.periodEnd !== null) line(pen, [frame.periodEnd, 0, frame.periodEnd, height], "ink", 1, [5, 3]);
  if (view.selected >= 0 && !moments[view.selected].invariant) {
    line(pen, [frame.x(view.selected), 0, frame.x(view.selected), height], "quiet", 1, [2, 3]);
  }
}

/** @param {Frame} frame */
function placeCursor(frame) {
  const [cursor, lane, x] = [byId("cursor"), moments[view.selected]?.at ?? -1, frame.x(view.selected)];
  cursor.hidden = lane < 0 || x < frame.left || x > frame.right;
  [cursor.style.left, cursor.style.top] = [`${x}px`, `${frame.y(lane)}px`];
}

/**
 * Returns the moment of the mark, rule or arrow at a point, or -1.
 * @param {Frame} frame
 * @param {number} x
 * @param {number} y
 */
export function momentAt(frame, x, y) {
  let [best, least] = [-1, 10];
  const consider = (/** @type {number} */ index, /** @type {number} */ distance) => {
    if (distance < least) [best, least] = [index, distance];
  };
  for (const i of frame.inSight) {
    const moment = moments[i];
    // Where marks overlap, the one that is drawn on top wins.
    if (moment.at >= 0) consider(i, Math.hypot(frame.x(i) - x, frame.y(moment.at) - y) - 2 * prominence(moment));
    else consider(i, Math.abs(frame.x(i) - x) + 5);
  }
  if (best >= 0) return best;
  least = 5;
  for (const { flight, ends: [x0, y0, x1, y1] } of arrowsIn(frame)) {
    const along = Math.min(Math.max(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2), 0), 1);
    consider(flight.ended < 0 ? flight.sent : flight.ended, Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y));
  }
  return best;
}
