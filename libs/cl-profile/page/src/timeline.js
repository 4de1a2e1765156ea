/** @import { Group, Line, Marks, Range, Span, SpanTest, Timeline } from "./types.js" */
import { add, addButton } from "./dom.js";
import { formatBytes, formatCount, formatTime } from "./format.js";
import { watchGestures } from "./gestures.js";
import { AXIS_HEIGHT, Painter } from "./painter.js";
import { bestSpan, endOf, spanNear } from "./spans.js";
import { Viewport } from "./viewport.js";

const HELP = "Drag to move, scroll or pinch to zoom, and drag along the axis for a range's totals.";
const KEYS = "Keys: + − zoom, ← → move, N P next and previous span, ↑ ↓ lanes, R range, Esc clear.";

/**
 * @typedef {object} TimelineListener
 * @property {(span: Span | null) => void} chose
 * @property {(range: Range | null) => void} ranged
 */

/** The chart and its buttons. What is marked on it belongs to the profile's view. */
export class TimelineView {
  isDue = false;

  /**
   * @param {HTMLElement} parent
   * @param {Timeline} timeline
   * @param {{ length: number, colours: string[], marks: Marks }} looks
   * @param {TimelineListener} listener
   */
  constructor(parent, timeline, { length, colours, marks }, listener) {
    this.series = timeline.series;
    this.marks = marks;
    this.listener = listener;
    this.lines = linesOf(timeline.groups);
    this.lanes = timeline.groups.flatMap((group) => group.lanes);
    this.view = new Viewport(length, () => this.redraw());

    // The buttons come first, because the text beside them changes its width.
    const bar = add(parent, "div", "toolbar");
    addButton(bar, "zoom-in", "+", () => this.zoom(1 / 2)).ariaLabel = "Zoom in";
    addButton(bar, "zoom-out", "−", () => this.zoom(2)).ariaLabel = "Zoom out";
    addButton(bar, "zoom-all", "Show all", () => this.view.show(0, Infinity));
    addButton(bar, "total-view", "Total this view", () => listener.ranged([this.view.from, this.view.until]));
    this.inView = add(bar, "output", "in-view");

    // The canvas stays put while its lines scroll, so the axis is always there.
    this.chart = add(parent, "div", "chart");
    const content = add(this.chart, "div");
    const height = this.lines.reduce((sum, line) => sum + line.height, AXIS_HEIGHT + 2);
    content.style.height = `${height}px`;
    const template = /** @type {HTMLTemplateElement} */ (document.getElementById("canvas"));
    content.append(template.content.cloneNode(true));
    this.canvas = /** @type {HTMLCanvasElement} */ (content.firstElementChild);
    this.canvas.ariaLabel = `Timeline. ${KEYS}`;
    this.canvas.style.height = `min(${height}px, var(--chart-height))`;
    this.tip = Object.assign(add(parent, "div", "tip"), { hidden: true, role: "tooltip" });
    this.painter = new Painter(this.canvas, this.view, timeline.series, colours);

    watchGestures(this.canvas, this.painter, {
      tapped: (event) => listener.chose(this.spanAt(event)),
      hovered: (event) => this.showTip(event),
      ranged: listener.ranged,
    });
    this.canvas.onkeydown = (event) => this.press(event);
    this.chart.onscroll = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  /** @param {HTMLElement} parent */
  static addHelp(parent) {
    add(add(parent, "p", "hint", `${HELP} `), "span", "keys", KEYS);
  }

  redraw() {
    this.tip.hidden = true;
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      const { from, until, length } = this.view;
      this.inView.value = `${formatTime(from, length / 100)} to ${formatTime(until, length / 100)}`;
      this.painter.paint(this.lines, this.chart.scrollTop, this.marks);
    });
  }

  /**
   * Zooms around the chosen span, if that span is in view.
   * @param {number} factor
   */
  zoom(factor) {
    const { span } = this.marks;
    const middle = span ? span.lane.starts[span.index] + span.lane.durations[span.index] / 2 : NaN;
    this.view.zoom(factor, middle >= this.view.from && middle <= this.view.until ? middle : undefined);
  }

  /**
   * @param {Span} span
   * @param {boolean} zooms Otherwise it only moves, and only if it must.
   * @param {number} duration The zoom suits a span of this length.
   */
  reveal({ lane, index }, zooms, duration = lane.durations[index]) {
    const [start, end] = [lane.starts[index], endOf(lane, index)];
    if (zooms) this.view.frame([(start + end - duration) / 2, (start + end + duration) / 2], 1 / 6);
    else if (end < this.view.from || start > this.view.until)
      this.view.show(start - this.view.length / 2, this.view.length);
    const { top, height } = /** @type {Line} */ (this.lines.find((line) => line.lane === lane));
    const { scrollTop, clientHeight } = this.chart;
    if (top < scrollTop + AXIS_HEIGHT || top + height > scrollTop + clientHeight)
      this.chart.scrollTop = top - clientHeight / 2;
  }

  /** @param {Span} span */
  describe({ lane, index }) {
    const { name, scope, kind, status } = this.series[lane.series[index]];
    const [start, duration, size] = [lane.starts[index], lane.durations[index], lane.sizes[index]];
    const amount = kind === "kernel" ? `${formatCount(size)} work-items` : formatBytes(size);
    const times = `${formatTime(duration)} from ${formatTime(start, Math.min(start / 100, duration))}`;
    return [
      name,
      status && `failed with ${status}`,
      scope && `in ${scope}`,
      times,
      size ? amount : "",
      lane.name,
    ].flatMap((fact) => fact || []);
  }

  /** @type {SpanTest} */
  isFound = (lane, index) => this.marks.isFound[lane.series[index]];

  /** @param {PointerEvent} event */
  lineAt({ offsetX, offsetY }) {
    const y = offsetY + this.chart.scrollTop;
    const isInside = offsetX >= this.painter.gutter && offsetY >= AXIS_HEIGHT;
    return isInside ? this.lines.find(({ top, height }) => top <= y && y < top + height) : undefined;
  }

  /** @param {PointerEvent} event */
  spanAt(event) {
    const lane = this.lineAt(event)?.lane;
    const reach = (event.pointerType === "touch" ? 12 : 3) * this.painter.nsPerPixel;
    return lane ? spanNear(lane, this.painter.timeAt(event.offsetX), reach, this.isFound) : null;
  }

  /** @param {PointerEvent | null} event */
  showTip(event) {
    const span = event && this.spanAt(event);
    const step = event && this.lineAt(event)?.memory?.findLast(([from]) => from <= this.painter.timeAt(event.offsetX));
    this.tip.textContent = span
      ? this.describe(span).join("\n")
      : step
        ? `${formatBytes(step[1])} of device memory`
        : "";
    this.tip.hidden = !this.tip.textContent;
    if (!event) return;
    this.tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - this.tip.offsetWidth - 20))}px`;
    this.tip.style.top = `${event.clientY + 16}px`;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { view, listener } = this;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoom(1 / 2),
      "=": () => this.zoom(1 / 2),
      "-": () => this.zoom(2),
      arrowleft: () => view.move(-1 / 5),
      arrowright: () => view.move(1 / 5),
      home: () => view.show(0, Infinity),
      arrowup: () => this.step(-1, 0),
      arrowdown: () => this.step(1, 0),
      p: () => this.step(0, -1),
      n: () => this.step(0, 1),
      enter: () => this.step(0, 1),
      r: () => listener.ranged([view.from, view.until]),
      escape: () => [listener.chose, listener.ranged].forEach((tell) => tell(null)),
    };
    const action = actions[event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || !action) return;
    event.preventDefault();
    action();
  }

  /**
   * Chooses the nearest span in a neighbouring lane, or the neighbour in this one. The first step goes to one in view.
   * @param {number} across
   * @param {number} along
   */
  step(across, along) {
    const now = this.marks.span;
    const time = now ? now.lane.starts[now.index] : this.view.from;
    const position = now ? this.lanes.indexOf(now.lane) : -1;
    const others = across < 0 ? this.lanes.slice(0, Math.max(position, 0)).reverse() : this.lanes.slice(position + 1);
    /** @type {SpanTest} */
    const isAhead = (lane, index) => this.isFound(lane, index) && (!now || !along || (index - now.index) * along > 0);
    for (const lane of now && along ? [now.lane] : others) {
      const span = bestSpan([lane], isAhead, (_, index) => -Math.abs(lane.starts[index] - time));
      if (!span) continue;
      this.reveal(span, false);
      return this.listener.chose(span);
    }
  }
}

/** @param {Group[]} groups */
function linesOf(groups) {
  /** @type {Line[]} */
  const lines = [];
  let top = AXIS_HEIGHT;
  /** @type {(line: Omit<Line, "top">) => void} */
  const push = (line) => {
    lines.push({ ...line, top });
    top += line.height;
  };
  for (const { title, lanes, memory } of groups) {
    push({ name: title, height: 22 });
    for (const lane of lanes) push({ name: lane.name, height: 28, lane });
    if (memory.length > 0) push({ name: "memory", height: 40, memory });
  }
  return lines;
}
