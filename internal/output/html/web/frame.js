// Turns places and lanes into pixels, for one drawing of the page.
import { heading, moments } from "./data.js";
import { byId } from "./dom.js";
import { firstWhere } from "./scale.js";
import { view } from "./view.js";

const [mostLaneHeight, rightMargin] = [180, 16];

export class Frame {
  /** @param {{width: number, leastLaneHeight: number}} gutter What the names need. */
  constructor({ width, leastLaneHeight }) {
    const scroller = byId("scroller");
    this.left = width;
    this.right = scroller.offsetWidth - rightMargin;
    this.height = scroller.clientHeight;
    this.laneHeight = Math.min(Math.max(Math.floor(this.height / heading.names.length), leastLaneHeight), mostLaneHeight);
    /** The space above the first lane, which centres a few. */
    this.inset = Math.max(Math.floor((this.height - this.laneHeight * heading.names.length) / 2), 0);
    this.top = this.inset - scroller.scrollTop;
    this.perPlace = (this.right - this.left) / (view.right - view.left);

    const slack = 8 / this.perPlace;
    /** The moments in sight. */
    this.inSight = view.scale.shown.slice(view.scale.firstFrom(view.left - slack), view.scale.firstFrom(view.right + slack));
    /** How many of them fall in 100 pixels of an average lane. */
    this.crowding = (100 * this.inSight.length) / heading.names.length / (this.right - this.left);

    const end = heading.period?.length ?? Infinity;
    /** Where the period ends, if the detail has that. */
    this.periodEnd = end >= heading.detail.from && end <= heading.detail.to ? this.xAt(view.scale.placeAt(end)) : null;
  }

  /** @param {number} place */
  xAt(place) {
    return this.left + (place - view.left) * this.perPlace;
  }

  /** @param {number} x */
  placeAt(x) {
    return view.left + (x - this.left) / this.perPlace;
  }

  /** @param {number} index */
  x(index) {
    return this.xAt(view.scale.places[index]);
  }

  /**
   * Returns the pixels from one moment to another, within the frame. -1 stands for beyond the detail.
   * @param {{from: number, to: number}} stretch
   */
  between({ from, to }) {
    return [from < 0 ? this.left : Math.max(this.x(from), this.left - 20), to < 0 ? this.right : Math.min(this.x(to), this.right + 20)];
  }

  /** @param {number} lane */
  y(lane) {
    return Math.floor(this.top + (lane + 0.5) * this.laneHeight) + 0.5;
  }

  /** @param {number} lane */
  sees(lane) {
    return Math.abs(this.y(lane) - this.height / 2) < this.height / 2 + this.laneHeight;
  }

  /** @param {CanvasRenderingContext2D} pen */
  clip(pen) {
    pen.beginPath();
    pen.rect(this.left, 0, this.right - this.left, pen.canvas.height / devicePixelRatio);
    pen.clip();
  }

  /** Returns the first moment that is not left of the frame, shown or not, and comes after all replicas have started. */
  firstMoment() {
    return firstWhere(moments.length, (i) => view.scale.places[i] >= view.left && moments[i].step > 0);
  }

  /** Returns the violations in sight. */
  violations() {
    return this.inSight.filter((i) => moments[i].invariant);
  }
}
