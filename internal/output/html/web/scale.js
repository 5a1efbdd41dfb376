// Places moments along the timeline: to scale, or in columns so that a race is as wide as a wait.
import { heading, moments } from "./data.js";
import { millisecond } from "./format.js";
import { flightOf } from "./messages.js";

/**
 * Returns the first index below count at which test holds, or count. It must hold at all later ones.
 * @param {number} count
 * @param {(index: number) => boolean} test
 */
export function firstWhere(count, test) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export class Scale {
  /**
   * @param {boolean} toScale
   * @param {boolean} gossip
   */
  constructor(toScale, gossip) {
    this.toScale = toScale;
    this.gossip = gossip;
    /** The moments that are drawn. */
    this.shown = [...moments.keys()].filter((i) => moments[i].major || (gossip && (moments[i].got || moments[i].sends)));
    /** Each moment's place. Places never decrease. */
    this.places = toScale ? Float64Array.from(moments, (moment) => moment.time) : columns(this.shown);
    const { from, to } = heading.detail;
    this.least = toScale ? 1e4 : 4;
    const [first, last] = toScale ? [from, to] : [0, this.places.at(-1) ?? 0];
    const margin = Math.max((last - first) * (toScale ? 0.01 : 0.04), (this.least - last + first) / 2, toScale ? 0 : 1);
    this.start = first - margin;
    this.end = last + margin;
  }

  /**
   * Returns the index in shown of the first moment at or after a place.
   * @param {number} place
   */
  firstFrom(place) {
    return firstWhere(this.shown.length, (k) => this.places[this.shown[k]] >= place);
  }

  /** @param {number} place */
  timeAt(place) {
    const { from, to } = heading.detail;
    const time = this.toScale ? place : this.convert(place, (i) => this.places[i], (i) => moments[i].time, from, to);
    return Math.min(Math.max(time, from), to);
  }

  /** @param {number} time */
  placeAt(time) {
    return this.toScale ? time : this.convert(time, (i) => moments[i].time, (i) => this.places[i], this.start, this.end);
  }

  /**
   * Interpolates from one measure of the shown moments to another.
   * @param {number} value
   * @param {(index: number) => number} known
   * @param {(index: number) => number} wanted
   * @param {number} before
   * @param {number} after
   */
  convert(value, known, wanted, before, after) {
    const k = firstWhere(this.shown.length, (n) => known(this.shown[n]) >= value);
    if (k === 0 || k === this.shown.length) return k === 0 ? before : after;
    const [a, b] = [this.shown[k - 1], this.shown[k]];
    return wanted(a) + ((value - known(a)) / (known(b) - known(a))) * (wanted(b) - wanted(a));
  }
}

/**
 * Moments of one instant share a column, unless one follows from another. A longer wait makes a slightly wider gap.
 * @param {number[]} shown
 */
function columns(shown) {
  const places = new Float64Array(moments.length);
  const lanes = heading.names.map(() => -1); // the last column of each
  let [place, time, worldly, next] = [0, -1, false, 0];
  for (const i of shown) {
    const moment = moments[i];
    const source = flightOf.get(moment.got?.id ?? -1);
    const follows = moment.at < 0 || worldly || lanes[moment.at] === place || (source && places[source.sent] === place);
    places.fill(time < 0 ? -0.7 : place, next, i);
    const breaksToo = moment.invariant && moments[next - 1]?.invariant && moments[next - 1].step === moment.step;
    if (time >= 0 && (moment.time > time || follows) && !breaksToo) {
      place += 1 + Math.min(0.6 * Math.log10(1 + (moment.time - time) / millisecond), 1.2);
    }
    [places[i], time, worldly, next] = [place, moment.time, moment.at < 0, i + 1];
    if (!worldly) lanes[moment.at] = place;
  }
  return places.fill(place, next);
}
