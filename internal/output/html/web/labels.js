// Writes as many labels as fit without touching, the most important first.
import { font, shade, themed, write } from "./paint.js";

/** @import { Pen } from "./paint.js" */

/**
 * spots are the centres to try, in order. A higher rank is placed sooner. It has a halo, unless it is bare or boxed.
 * @typedef {{text: string, spots: number[][], rank: number, colour?: string, bold?: boolean, faint?: boolean, bare?: boolean, boxed?: boolean}} Label
 */

/**
 * @param {Pen} pen
 * @param {Label[]} labels
 * @param {{left: number, right: number}} bounds
 */
export function drawLabels(pen, labels, { left, right }) {
  /** @type {number[][]} */
  const taken = [];
  for (const label of labels.sort((a, b) => b.rank - a.rank)) {
    pen.font = font(11, label.bold ? 600 : 400);
    const half = pen.measureText(label.text).width / 2 + 2;
    const spot = label.spots
      .filter(([x]) => x >= left && x <= right)
      .map(([x, y]) => [Math.min(Math.max(x, left + half), right - half), y])
      .find(([x, y]) => taken.every(([tx, ty, th]) => Math.abs(x - tx) > half + th + 2 || Math.abs(y - ty) >= 13));
    if (!spot) continue;
    const [x, y] = spot;
    taken.push([x, y, half]);
    if (label.boxed) shade(pen, [x - half, y - 7, 2 * half, 13], "paper", 0.88);
    else if (!label.bare) Object.assign(pen, { strokeStyle: themed("paper"), lineWidth: 5, textAlign: "center" }).strokeText(label.text, x, y);
    pen.globalAlpha = label.faint ? 0.55 : 1;
    write(pen, label.text, x, y, label.colour, "center");
    pen.globalAlpha = 1;
  }
  pen.font = font();
}
