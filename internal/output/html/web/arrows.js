// Draws messages between the lanes.
import { heading } from "./data.js";
import { arrowStyles, drawArrow, drawGlyph, glyphs } from "./glyphs.js";
import { flights } from "./messages.js";
import { shortened } from "./paint.js";
import { view } from "./view.js";

/** @import { Frame } from "./frame.js" */
/** @import { Label } from "./labels.js" */
/** @import { Flight } from "./messages.js" */
/** @import { Pen } from "./paint.js" */

/** @typedef {{flight: Flight, ends: number[]}} Arrow */

/** Past these numbers, more arrows or more words would only darken the picture. */
const [mostArrows, mostLabelled, mostLetters] = [900, 40, 40];

/**
 * Returns the two ends of a message's arrow. That of a lost one stops short.
 * @param {Frame} frame
 * @param {Flight} flight
 */
function endsOf(frame, { from, to, sent, ended, lost }) {
  const [x0, y0] = [frame.xAt(sent < 0 ? view.scale.start : view.scale.places[sent]), frame.y(from)];
  const [x1, y1] = [frame.xAt(ended < 0 ? view.scale.end : view.scale.places[ended]), frame.y(to)];
  if (ended === sent) return [x0, y0, x0 + Math.min(frame.laneHeight / 4, 12), y0 + Math.sign(y1 - y0) * frame.laneHeight * 0.42];
  return [x0, y0, x1, lost || ended < 0 ? y1 - Math.sign(y1 - y0) * frame.laneHeight * 0.3 : y1];
}

/**
 * Returns the arrows in sight.
 * @param {Frame} frame
 */
export function arrowsIn(frame) {
  const { places, gossip } = view.scale;
  return flights
    .filter(({ class: kind, sent, ended, from, to }) =>
      (sent < 0 || places[sent] <= view.right) && (ended < 0 || places[ended] >= view.left - 20 / frame.perPlace) &&
      (gossip || kind !== "gossip") && (frame.sees(from) || frame.sees(to)))
    .map((flight) => ({ flight, ends: endsOf(frame, flight) }));
}

/**
 * Of arrows that would lie on top of each other, keeps one. A rare message is always kept.
 * @param {Arrow[]} arrows
 */
function thinOut(arrows) {
  let kept = arrows;
  for (let grain = 2; kept.length > mostArrows && grain < 5000; grain *= 2) {
    /** @type {Map<number, number>} */
    const lastX = new Map();
    kept = kept.filter(({ flight, ends }) => {
      const route = (flight.from * heading.names.length + flight.to) * 4 + (flight.lost ? 2 : 0) + (flight.class === "transfer" ? 1 : 0);
      if (!isSelected(flight) && Math.abs(ends[0] - (lastX.get(route) ?? Infinity)) < grain) return false;
      return lastX.set(route, ends[0]);
    });
  }
  const stride = Math.ceil(kept.length / (2 * mostArrows)); // a large cluster has more routes than that
  return kept.filter(({ flight }, n) => n % stride === 0 || isSelected(flight));
}

/** @param {Flight} flight */
function isSelected({ sent, ended }) {
  return view.selected >= 0 && (sent === view.selected || ended === view.selected);
}

/**
 * Returns whether it drew every arrow in sight.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Label[]} labels
 */
export function drawArrows(pen, frame, labels) {
  const all = arrowsIn(frame);
  const arrows = thinOut(all);
  const size = Math.min(Math.max(Math.sqrt(60 / all.length), 0.45), 1);
  const opacity = Math.min(Math.max(Math.sqrt(90 / all.length), 0.25), 1);
  for (const arrow of arrows) {
    const { flight, ends } = arrow;
    const { letter, lost, sent, ended } = flight;
    const selected = isSelected(flight);
    const faint = view.past !== null && !selected && !view.past.has[lost ? sent : ended];
    pen.globalAlpha = selected ? 1 : opacity * (faint ? 0.35 : 1);
    drawArrow(pen, flight.class, ends, lost || ended < 0 ? -1 : 3, selected ? 1 : size);
    if (lost) drawGlyph(pen, glyphs.lost, ends[2], ends[3], size);
    if (letter.says && ended !== sent && (all.length <= mostLabelled || (selected && all.length <= mostArrows))) {
      const text = gist(letter.says);
      const rank = selected ? 9 : (flight.class === "transfer" ? 3 : 2) - (faint ? 2 : 0);
      const spots = spotsOn(frame, arrow, 2.9 * text.length, selected ? [] : arrows);
      labels.push({ text, spots, rank, colour: arrowStyles[flight.class].colour, faint });
    }
  }
  pen.globalAlpha = 1;
  return arrows.length === all.length;
}

/**
 * Shortens a long message, to the clauses that address its receiver if it has any.
 * @param {string} says
 */
function gist(says) {
  const addressed = says.split("; ").filter((clause) => /\byour?\b/.test(clause)).join("; ");
  return shortened(says.length > mostLetters && addressed && addressed !== says ? `… ${addressed}` : says, mostLetters);
}

/**
 * Returns where on an arrow its words may go: clear of the lanes, and of any arrow that they could be taken for.
 * @param {Frame} frame
 * @param {Arrow} arrow
 * @param {number} half Half the width of the words.
 * @param {Arrow[]} arrows
 */
function spotsOn(frame, { flight: { letter }, ends }, half, arrows) {
  const xOn = (/** @type {number[]} */ [x0, y0, x1, y1], /** @type {number} */ y) => ((y - y0) * (y - y1) < 0 ? x0 + ((y - y0) / (y1 - y0)) * (x1 - x0) : NaN);
  const others = arrows.filter(({ flight }) => flight.letter.says !== letter.says);
  return [0.5, 0.38, 0.62, 0.25, 0.75, 0.16, 0.84]
    .map((share) => ends[1] + share * (ends[3] - ends[1]))
    .filter((y) => Math.abs(((y - frame.top) % frame.laneHeight) - frame.laneHeight / 2) >= Math.min(frame.laneHeight / 3, 24))
    .map((y) => {
      const x = xOn(ends, y);
      return { spot: [x, y], clearance: Math.min(half, ...others.map((other) => Math.abs(xOn(other.ends, y) - x)).filter((gap) => gap >= 0)) };
    })
    .filter(({ spot: [x], clearance }) => clearance >= Math.min(half, 18) && x - half / 2 > frame.left && x + half / 2 < frame.right)
    .sort((a, b) => b.clearance - a.clearance)
    .map(({ spot }) => spot);
}
