// What the reader is looking at, and the ways to change it.
import { heading, isThinned, moments } from "./data.js";
import { pastOf } from "./past.js";
import { Scale, firstWhere } from "./scale.js";

/** @import { Past } from "./past.js" */

/** The moment of the foremost violation, or else of the first in the detail, or -1. */
export const violationIndex = [heading.foremost, heading.explanations[0]?.invariant]
  .map((name) => moments.findIndex(({ invariant }) => invariant && invariant === name)).find((index) => index >= 0) ?? -1;

/** About as many columns as can be read at once. */
const readableColumns = 64;

class View extends EventTarget {
  scale = new Scale(violationIndex < 0 && moments.filter((moment) => moment.major).length > 200, false);
  /** The places at the two edges. */
  left = this.scale.start;
  right = this.scale.end;
  /** The selected moment, or -1. */
  selected = -1;
  /** The lane whose name is under the pointer, or -1. */
  pointedLane = -1;
  /** @type {Past | null} */
  past = null;
  /**
   * Times chosen on the overview, for which the page has no detail.
   * @type {[number, number] | null}
   */
  wanted = null;
  /**
   * The times that the pointer or the keys are marking on the overview.
   * @type {[number, number] | null}
   */
  choosing = null;
  /** The op of a refusal within those times, if that is what was asked for, or 0. */
  wantedRefusal = 0;

  /**
   * @param {number} left
   * @param {number} right
   */
  show(left, right) {
    const { start, end, least } = this.scale;
    const span = Math.min(Math.max(right - left, least), end - start);
    this.left = Math.min(Math.max((left + right - span) / 2, start), end - span);
    this.right = this.left + span;
    this.dispatchEvent(new Event("move"));
  }

  fit() {
    this.show(this.scale.start, this.scale.end);
  }

  /** @param {number} by A distance in places. */
  pan(by) {
    this.show(this.left + by, this.right + by);
  }

  /**
   * @param {number} factor Above 1 zooms in.
   * @param {number} about The place that stays still.
   */
  zoom(factor, about = this.focus()) {
    const by = Math.min(factor, (this.right - this.left) / this.scale.least);
    this.show(about - (about - this.left) / by, about + (this.right - about) / by);
  }

  /** Returns the selection's place if it is in sight, and otherwise the middle. */
  focus() {
    return this.seesSelection() ? this.scale.places[this.selected] : (this.left + this.right) / 2;
  }

  seesSelection() {
    const place = this.scale.places[this.selected];
    return place >= this.left && place <= this.right;
  }

  /** @param {number} index A moment, or -1 for none. */
  select(index) {
    [this.selected, this.past, this.wanted] = [index, index < 0 ? null : pastOf(index), null];
    this.dispatchEvent(new Event("select"));
    const [place, margin] = [this.scale.places[index], (this.right - this.left) * 0.04];
    if (place < this.left + margin) this.pan(place - this.left - 5 * margin);
    else if (place > this.right - margin) this.pan(place - this.right + 5 * margin);
  }

  /**
   * Selects a moment, and zooms in until what came just before it can be read.
   * @param {number} index
   */
  visit(index) {
    this.select(index);
    const { shown, places, toScale } = this.scale;
    const earlier = shown[Math.max(firstWhere(shown.length, (k) => shown[k] >= index) - 2 * readableColumns, 0)];
    const span = toScale ? Math.max(places[index] - places[earlier], moments[index].time - (moments[index].refusal?.arrived ?? Infinity)) * 1.3 : readableColumns;
    if (span > 0 && this.right - this.left > 1.5 * span) this.show(places[index] - 0.85 * span, places[index] + 0.15 * span);
  }

  /**
   * Returns the nearest shown moment that passes a test, from the selection if it is in sight, or else from an edge; or -1.
   * @param {1 | -1} direction
   * @param {(index: number) => unknown} test
   */
  neighbour(direction, test = () => true) {
    const { shown } = this.scale;
    let k = direction > 0 ? this.scale.firstFrom(this.left) : this.scale.firstFrom(this.right) - 1;
    if (this.seesSelection()) {
      k = direction > 0 ? firstWhere(shown.length, (n) => shown[n] > this.selected) : firstWhere(shown.length, (n) => shown[n] >= this.selected) - 1;
    }
    while (k in shown && !test(shown[k])) k += direction;
    return shown[k] ?? -1;
  }

  /**
   * Changes the scale, and keeps the same times in sight.
   * @param {boolean} toScale
   * @param {boolean} gossip
   */
  rescale(toScale, gossip) {
    const [from, to] = this.times();
    this.scale = new Scale(toScale, gossip);
    this.showTimes(from, to);
  }

  times() {
    return [this.scale.timeAt(this.left), this.scale.timeAt(this.right)];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  showTimes(from, to) {
    const { scale } = this;
    this.show(from <= heading.detail.from ? scale.start : scale.placeAt(from), to >= heading.detail.to ? scale.end : scale.placeAt(to + 1));
  }

  /**
   * Shows some times of the run, or asks for them if the detail lacks part of them.
   * @param {number} from
   * @param {number} to
   */
  choose(from, to) {
    const { detail, overview } = heading;
    this.select(-1);
    if (from < detail.to && to > detail.from) this.showTimes(from, to);
    if (isThinned || from < detail.from - overview.width || to > detail.to + overview.width) this.want(from, to);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  want(from, to, refusal = 0) {
    [this.wanted, this.wantedRefusal] = [[from, to], refusal];
    this.dispatchEvent(new Event("select"));
  }
}

export const view = new View();
