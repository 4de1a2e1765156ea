/** @import { Range } from "./types.js" */

const NARROWEST_NS = 50;

/** The stretch of time that is in view. The two sides of a comparison have one each, on one scale. */
export class Viewport {
  from = 0;
  /** @type {Viewport | null} The other side's view, which keeps its middle and takes each new length. */
  partner = null;

  /**
   * @param {number} whole
   * @param {() => void} changed
   */
  constructor(whole, changed) {
    this.whole = this.length = Math.max(whole, NARROWEST_NS);
    this.changed = changed;
  }

  get until() {
    return this.from + this.length;
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    this.length = Math.min(Math.max(length, NARROWEST_NS), this.whole);
    this.from = Math.min(Math.max(from, 0), this.whole - this.length);
    this.changed();
    if (this.partner && this.partner.length !== this.length) {
      const { from, until } = this.partner;
      this.partner.show((from + until - this.length) / 2, this.length);
    }
  }

  /**
   * Puts the range in the middle, where it fills that part of the view.
   * @param {Range} range
   * @param {number} part
   */
  frame([from, until], part) {
    const length = Math.max((until - from) / part, NARROWEST_NS);
    this.show((from + until - length) / 2, length);
  }

  /**
   * Keeps the moment `fixed` where it is on the screen.
   * @param {number} factor
   */
  zoom(factor, fixed = this.from + this.length / 2) {
    const length = Math.max(this.length * factor, NARROWEST_NS);
    this.show(fixed - ((fixed - this.from) * length) / this.length, length);
  }

  /** @param {number} part */
  move(part) {
    this.show(this.from + part * this.length, this.length);
  }
}
