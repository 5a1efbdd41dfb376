// The key to the marks that this run has.
import { drawCut, drawDowntime, drawReign } from "./bands.js";
import { moments } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { arrowStyles, drawArrow, drawGlyph, glyphOf, glyphs } from "./glyphs.js";
import { drawPast } from "./lanes.js";
import { drawStar } from "./marks.js";
import { flights } from "./messages.js";
import { outages, reigns } from "./outages.js";
import { hatching, line, penFor, shade } from "./paint.js";

/** @import { Glyph } from "./glyphs.js" */
/** @import { Pen } from "./paint.js" */

/**
 * @param {number} width
 * @param {(pen: Pen) => void} draw
 */
function swatch(width, draw) {
  const canvas = el("canvas");
  [canvas.style.width, canvas.style.height] = [`${width}px`, "16px"];
  draw(penFor(canvas, width, 16));
  return canvas;
}

/** @param {Glyph} glyph */
export function glyphSwatch(glyph) {
  return swatch(16, (pen) => drawGlyph(pen, glyph, 8, 8));
}

/** Where marks crowd, a served request is a tick. */
function ticksSwatch() {
  return swatch(12, (pen) => [0, 3, 5, 9].forEach((x) => shade(pen, [x, 5, 1, 6], "good")));
}

/** @param {Pen} pen */
function partitionSwatch(pen) {
  shade(pen, [0, 1, 22, 7], "partition", 0.06);
  shade(pen, [0, 8, 22, 7], "partition", 0.17);
  line(pen, [0, 8, 22, 8], "partition", 1, [7, 3]);
}

export function drawLegend() {
  const used = new Set(moments.filter(({ major }) => major).map(glyphOf));
  if (flights.some(({ lost }) => lost)) used.add(glyphs.lost);
  used.delete(glyphs.step);
  const has = (/** @type {string} */ kind) => outages.some((outage) => outage.kind === kind);
  const entry = (/** @type {string} */ name, /** @type {(pen: Pen) => void} */ draw, width = 22) => el("li", swatch(width, draw), name);
  fill(byId("legend"), [
    .../** @type {const} */ (["transfer", "request", "gossip"]).map((kind) =>
      flights.some((flight) => flight.class === kind) && entry(arrowStyles[kind].name, (pen) => drawArrow(pen, kind, [0, 8, 28, 8], 0), 28)),
    ...Object.values(glyphs).map((glyph) => used.has(glyph) && el("li", glyphSwatch(glyph), glyph === glyphs.served && moments.length > 400 && ticksSwatch(), glyph.name)),
    has("partition") && entry("partition, into sides A, B…", partitionSwatch),
    has("cut") && entry("one-way cut", (pen) => drawCut(pen, 0, 22, 8)),
    reigns.length > 0 && entry("leads, as far as it knows", (pen) => drawReign(pen, 0, 22, 8)),
    (has("down") || has("halted")) && entry(has("halted") ? "down or halted" : "down", (pen) => drawDowntime(pen, [0, 2, 22, 12], hatching(pen, "quiet"))),
    has("paused") && entry("paused", (pen) => drawDowntime(pen, [0, 2, 22, 12], null)),
    moments.some(({ concurrent }) => concurrent) && entry("concurrent write", (pen) => drawStar(pen, 6, 8), 12),
    entry("causal past", (pen) => drawPast(pen, 0, 17, 8, 5)),
  ]);
}
