// Draws each moment's mark on its lane.
import { heading, moments } from "./data.js";
import { causeNames, units } from "./format.js";
import { drawGlyph, glyphOf, glyphs } from "./glyphs.js";
import { line, shade } from "./paint.js";
import { view } from "./view.js";

/** @import { Moment } from "./data.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */
/** @import { Pen } from "./paint.js" */

/**
 * Returns 0 for a plain step, 1 for a client's ordinary business, and 2 for trouble.
 * @param {Moment} moment
 */
export function prominence(moment) {
  const glyph = glyphOf(moment);
  if (glyph === glyphs.step || glyph === glyphs.lost) return 0;
  return glyph === glyphs.request || moment.kind === "served" ? 1 : 2;
}

/** @param {Moment} moment */
function caption({ kind, type, amount = 0, probe, attempt = 1, hold, givenBack, refusal, disk, lifted }) {
  if (refusal) return `refused ${units(amount)}: ${causeNames[refusal.cause]}`;
  if (lifted && heading.period) return "for the checks";
  const asked = hold ? "release" : givenBack ? "hold" : probe ? "probe" : type;
  /** @type {Record<string, string | undefined>} */
  const captions = {
    request: `${asked} ${units(amount)}${attempt > 1 ? `, attempt ${attempt}` : ""}?`, retry: `${asked} ${units(amount)}, again?`,
    served: `${{ deposit: "deposited", grant: "granted", release: "released", hold: "on hold" }[asked ?? ""] ?? "served"} ${units(amount)}`,
    refused: `${asked} refused`, unknown: "unanswered", crash: "crash", restart: disk ? `disk ${disk}` : "restart", lead: "takes the lead", step_down: "steps down",
    backup: "backup", damage: "disk lies", halt: "halts", lose: "lost for good", clock_jump: "clock jumps", clock_drift: "clock drifts",
  };
  return captions[kind];
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Label[]} labels
 */
export function drawMarks(pen, frame, labels) {
  const crowded = frame.crowding > 14;
  const marks = frame.inSight.filter((i) => moments[i].at >= 0 && moments[i].kind !== "drop" && frame.sees(moments[i].at));
  const size = crowded || frame.laneHeight < 26 ? 0.8 : 1;
  for (const layer of crowded ? [1, 2] : [0, 1, 2]) {
    /** @type {Map<unknown, number[]>} */
    const lastX = new Map(); // by glyph and lane, to skip a mark that its like would cover
    for (const i of marks) {
      const moment = moments[i];
      if (prominence(moment) !== layer) continue;
      const [glyph, x, y] = [glyphOf(moment), frame.x(i), frame.y(moment.at)];
      const drawn = lastX.get(glyph) ?? [];
      lastX.set(glyph, drawn);
      if (x - drawn[moment.at] < (layer === 2 ? 7 : 1.5)) continue;
      drawn[moment.at] = x;
      pen.globalAlpha = view.past && !view.past.has[i] ? 0.4 : 1;
      if (!crowded || layer === 2) drawGlyph(pen, glyph, x, y, size);
      else if (moment.kind === "served") shade(pen, [x - 0.5, y - 3, 1, 6], "good");
    }
  }
  pen.globalAlpha = 1;
  const captioned = heading.names.map(() => 0);
  for (const i of marks) if (prominence(moments[i]) > 0) captioned[moments[i].at]++;
  for (const i of marks) {
    const hasRoom = frame.crowding < 6 && captioned[moments[i].at] * 36 < frame.right - frame.left;
    if (hasRoom || i === view.selected || moments[i].kind === "lead") labelMark(frame, i, labels);
    if (moments[i].concurrent && view.past?.has[i]) drawStar(pen, frame.x(i) + 7, frame.y(moments[i].at) - 7);
  }
}

/**
 * Marks a concurrent write.
 * @param {Pen} pen
 * @param {number} x
 * @param {number} y
 */
export function drawStar(pen, x, y) {
  for (const [dx, dy] of [[0, 4], [3.5, 2], [3.5, -2]]) line(pen, [x - dx, y - dy, x + dx, y + dy], "bad", 1.3);
}

/**
 * Writes what happened above the mark, and the new balance under it. An outer lane
 * has both on its outer side, where no arrows are.
 * @param {Frame} frame
 * @param {number} index
 * @param {Label[]} labels
 */
function labelMark(frame, index, labels) {
  const moment = moments[index];
  const [x, y, text] = [frame.x(index), frame.y(moment.at), caption(moment)];
  const [selected, roomy, tall] = [index === view.selected, frame.laneHeight >= 40, frame.laneHeight >= 80];
  const faint = view.past !== null && !view.past.has[index];
  const outward = tall ? Number(moment.at === heading.names.length - 1) - Number(moment.at === 0) : 0;
  const spotsTo = (/** @type {number} */ side) => {
    const lift = side * (selected ? 21 : 17);
    return [lift, ...(tall ? [lift + 14 * side] : []), -lift].map((dy) => [x, y + dy]).filter((spot) => spot[1] > 6 && spot[1] < frame.height - 6);
  };
  if (text && (roomy || selected || moment.kind === "lead")) {
    const rank = selected ? 10 : 4 + prominence(moment);
    labels.push({ text, spots: spotsTo(outward || -1), rank, colour: glyphOf(moment).colour, bold: moment.kind !== "request", faint });
  }
  if (moment.balance !== undefined && roomy) {
    labels.push({ text: `holds ${units(moment.balance)}`, spots: spotsTo(outward || 1), rank: 4, colour: "ink", faint });
  }
}
