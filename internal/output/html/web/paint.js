// Canvases, colours and the strokes that all the drawings share.

/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {Map<string, string>} */
const palette = new Map();

/** @param {string} name A variable of base.css. */
export function themed(name) {
  const value = palette.get(name) ?? getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
  palette.set(name, value);
  return value;
}

export function forgetTheme() {
  palette.clear();
}

export function font(size = 11, weight = 400) {
  return `${weight} ${size}px ${themed("sans")}`;
}

/**
 * Clears a canvas, and returns a pen that draws on it in CSS pixels.
 * @param {HTMLElement} element
 */
export function penFor(element, width = element.clientWidth, height = element.clientHeight) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: font(), textBaseline: "middle", lineJoin: "round" });
  return pen;
}

/**
 * @param {Pen} pen
 * @param {number[]} points x and y in turn.
 */
export function trace(pen, points) {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
}

/**
 * @param {Pen} pen
 * @param {number[]} points
 * @param {string} colour
 * @param {number[]} dashes
 */
export function line(pen, points, colour, width = 1, dashes = []) {
  trace(pen, points);
  [pen.strokeStyle, pen.lineWidth] = [themed(colour), width];
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * @param {Pen} pen
 * @param {[x: number, y: number, width: number, height: number]} box
 * @param {string} colour
 */
export function shade(pen, box, colour, opacity = 1) {
  const before = pen.globalAlpha;
  [pen.fillStyle, pen.globalAlpha] = [themed(colour), before * opacity];
  pen.fillRect(...box);
  pen.globalAlpha = before;
}

/**
 * Returns a fill of slanted lines.
 * @param {Pen} pen
 * @param {string} colour
 */
export function hatching(pen, colour, gap = 6) {
  const tile = document.createElement("canvas");
  const tilePen = penFor(tile, gap, gap);
  for (const shift of [-gap, 0, gap]) line(tilePen, [shift - gap, 2 * gap, shift + 2 * gap, -gap], colour);
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
  pattern.setTransform(new DOMMatrix().scale(gap / tile.width));
  return pattern;
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
export function write(pen, text, x, y, colour = "quiet", align = "left") {
  [pen.fillStyle, pen.textAlign] = [themed(colour), align];
  pen.fillText(text, x, y);
}

/**
 * @param {string} text
 * @param {number} most Characters.
 */
export function shortened(text, most) {
  const characters = [...text];
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join("").trimEnd()}…`;
}
