// What a mouse, a finger or a wheel means on the timeline.

/** @import { Painter } from "./painter.js" */
/** @import { Range } from "./types.js" */
import { AXIS_HEIGHT } from "./painter.js";

/** A pointer that moves less than this has tapped. */
const TAP_PIXELS = 5;

/**
 * @typedef {object} Listener
 * @property {(event: PointerEvent) => void} tapped
 * @property {(event: PointerEvent | null) => void} hovered
 * @property {(range: Range) => void} ranged
 */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Painter} painter
 * @param {Listener} listener
 */
export function watchGestures(canvas, painter, { tapped, hovered, ranged }) {
  const { view } = painter;
  /** @type {Map<number, number>} Where each pointer that is down was last. */
  const pointers = new Map();
  let press = { x: 0, selects: false, hasMoved: false };
  /** @type {(event: MouseEvent) => number} */
  const xOf = (event) => event.clientX - canvas.getBoundingClientRect().left;

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, xOf(event));
    const isSecond = pointers.size > 1;
    press = {
      x: xOf(event),
      selects: !isSecond && (event.shiftKey || event.offsetY < AXIS_HEIGHT),
      hasMoved: isSecond,
    };
  };

  canvas.onpointermove = (event) => {
    const [x, last] = [xOf(event), pointers.get(event.pointerId)];
    if (last === undefined) return hovered(event);
    press.hasMoved ||= Math.abs(x - press.x) > TAP_PIXELS;
    if (!press.hasMoved) return;
    pointers.set(event.pointerId, x);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other !== undefined) {
      view.zoom(Math.max(Math.abs(last - other), 20) / Math.max(Math.abs(x - other), 20), painter.timeAt(other));
    } else if (press.selects) {
      /** @type {(x: number) => number} */
      const timeAt = (x) => Math.min(Math.max(painter.timeAt(x), view.from), view.until);
      ranged([timeAt(Math.min(x, press.x)), timeAt(Math.max(x, press.x))]);
    } else {
      view.show(view.from + (last - x) * painter.nsPerPixel, view.length);
    }
  };

  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && !press.hasMoved) tapped(event);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = () => hovered(null);

  canvas.onwheel = (event) => {
    // Over the names, and once there is no more to zoom out, the wheel scrolls.
    if (xOf(event) < painter.gutter || (view.length === view.whole && event.deltaY > 0)) return;
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    view.show(view.from + event.deltaX * pixels * painter.nsPerPixel, view.length);
    view.zoom(2 ** ((event.deltaY * pixels) / 240), painter.timeAt(xOf(event)));
  };
}
