/** @import { Lane, Line, Marks, Range, Series } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { formatBytes, formatTime } from "./format.js";
import { endOf, firstEndingAfter, unmeasuredIn } from "./spans.js";

export const AXIS_HEIGHT = 26;

/** A narrower span only adds to how busy its pixels are. */
const NARROWEST_BOX = 3;
const PADDING = 3;
const DIMMED = 0.4;

/** Draws the lines of a timeline that are in view. */
export class Painter {
  width = 0;
  gutter = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Viewport} view
   * @param {Series[]} series
   * @param {string[]} colours Those of the series.
   */
  constructor(canvas, view, series, colours) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.view = view;
    this.series = series;
    this.colours = colours;
    this.style = getComputedStyle(canvas);
  }

  get nsPerPixel() {
    return this.view.length / Math.max(this.width - this.gutter, 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view.from + (x - this.gutter) * this.nsPerPixel;
  }

  /**
   * The x position of a time, clamped to the chart.
   * @param {number} time
   */
  xOf(time) {
    return Math.min(Math.max(this.gutter + (time - this.view.from) / this.nsPerPixel, this.gutter), this.width);
  }

  /**
   * @param {Line[]} lines
   * @param {number} scrolled
   * @param {Marks} marks
   */
  paint(lines, scrolled, marks) {
    const { pen } = this;
    const { clientWidth: width, clientHeight: height } = pen.canvas;
    [this.width, this.gutter] = [width, width < 500 ? 84 : 112];
    Object.assign(pen.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });

    const ticks = this.ticks();
    for (const { x } of ticks) this.fill("--rule", x, 0, 1, height);
    for (const line of lines) {
      const y = line.top - scrolled;
      if (y + line.height > AXIS_HEIGHT && y < height) this.paintLine(line, y, marks);
    }
    this.fill("--band", 0, 0, width, AXIS_HEIGHT);
    this.fill("--rule", 0, AXIS_HEIGHT - 1, width, 1);
    for (const { x, text } of ticks) {
      this.fill("--faint", x, AXIS_HEIGHT - 6, 1, 6);
      if (x + 10 + pen.measureText(text).width < width) this.write("--faint", text, x + 4, AXIS_HEIGHT / 2);
    }
    if (marks.range) {
      const [left, right] = marks.range.map((time) => this.xOf(time));
      this.fill("--selection", left, 0, right - left, height);
      this.fill("--accent", left, 0, right - left, 3);
    }
  }

  ticks() {
    const { from, length } = this.view;
    const least = this.nsPerPixel * (70 + 8 * Math.log10(1 + from / length));
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10));
    const times = Array.from({ length: length / step + 1 }, (_, tick) => (Math.ceil(from / step) + tick) * step);
    return times.map((time) => ({ x: Math.round(this.xOf(time)), text: time ? formatTime(time, step) : "0" }));
  }

  /**
   * @param {Line} line
   * @param {number} y
   * @param {Marks} marks
   */
  paintLine({ name, height, lane, memory }, y, marks) {
    if (lane) {
      const unmeasured = unmeasuredIn(lane);
      if (unmeasured) this.hatch(unmeasured, y + PADDING, height - 2 * PADDING);
      this.paintSpans(lane, y + PADDING, height - 2 * PADDING, marks);
      if (marks.span?.lane === lane) this.outline(lane, marks.span.index, y, height);
    } else if (memory) {
      this.paintMemory(memory, y + PADDING, height - 2 * PADDING);
    } else {
      this.fill("--band", 0, y, this.width, height);
      return this.write("--ink", name, 8, y + height / 2);
    }
    const label = this.gutter < 100 ? name.replace("thread ", "#") : name;
    this.write("--faint", label, 8, y + height / 2, this.gutter - 12);
  }

  /**
   * A pixel that many spans share is filled to the share of its time that those spans cover.
   * @param {Lane} lane
   * @param {number} y
   * @param {number} height
   * @param {Marks} marks
   */
  paintSpans(lane, y, height, { isFound, row }) {
    const { pen, gutter, nsPerPixel, series } = this;
    const { from, until } = this.view;
    const columns = () => new Float64Array(this.width + NARROWEST_BOX + 1);
    const [busy, chosen, longest, owners] = [columns(), columns(), columns(), columns().fill(-1)];
    for (let index = firstEndingAfter(lane, from); lane.starts[index] < until; index++) {
      const id = lane.series[index];
      if (!isFound[id]) continue;
      const isChosen = row === null || series[id].row === row;
      const left = gutter + Math.max(lane.starts[index] - from, 0) / nsPerPixel;
      const right = gutter + (Math.min(endOf(lane, index), until) - from) / nsPerPixel;
      if (right - left >= NARROWEST_BOX) {
        this.paintBox(id, isChosen, left, y, right - left - 1, height);
        continue;
      }
      for (let x = Math.floor(left); x <= right; x++) {
        const part = Math.max(Math.min(right, x + 1) - Math.max(left, x), 1e-9);
        busy[x] += part;
        if (isChosen) chosen[x] += part;
        const weight = isChosen ? 1 + part : part;
        if (weight > longest[x]) [longest[x], owners[x]] = [weight, id];
      }
    }
    /** @type {(x: number, part: number, alpha: number) => void} */
    const paintColumn = (x, part, alpha) => {
      const filled = Math.max(Math.min(part, 1) * height, 2);
      pen.globalAlpha = alpha;
      pen.fillRect(x, y + height - filled, 1, filled);
    };
    owners.forEach((owner, x) => {
      if (owner < 0) return;
      pen.fillStyle = this.colours[owner];
      if (busy[x] > chosen[x]) paintColumn(x, busy[x], DIMMED);
      if (chosen[x] > 0) paintColumn(x, chosen[x], 1);
    });
    pen.globalAlpha = 1;
  }

  /** @type {(id: number, isChosen: boolean, x: number, y: number, width: number, height: number) => void} */
  paintBox(id, isChosen, x, y, width, height) {
    const { pen } = this;
    Object.assign(pen, { globalAlpha: isChosen ? 1 : DIMMED, fillStyle: this.colours[id] });
    pen.fillRect(x, y, width, height);
    pen.globalAlpha = 1;
    if (width > 36)
      this.write(isChosen ? "--on-colour" : "--ink", this.series[id].name, x + 4, y + height / 2, width - 8);
  }

  /** @type {(lane: Lane, index: number, y: number, height: number) => void} */
  outline(lane, index, y, height) {
    if (endOf(lane, index) < this.view.from || lane.starts[index] > this.view.until) return;
    const [left, right] = [this.xOf(lane.starts[index]), this.xOf(endOf(lane, index))];
    Object.assign(this.pen, { strokeStyle: this.style.getPropertyValue("--ink"), lineWidth: 2 });
    this.pen.strokeRect(left - 1, y + PADDING - 1, Math.max(right - left + 1, 3), height - 2 * PADDING + 2);
  }

  /** @type {(steps: [number, number][], y: number, height: number) => void} */
  paintMemory(steps, y, height) {
    const peak = steps.reduce((most, [, bytes]) => Math.max(most, bytes), 1);
    steps.slice(0, -1).forEach(([from, bytes], index) => {
      const until = steps[index + 1][0];
      if (bytes === 0 || until < this.view.from || from > this.view.until) return;
      const [left, right] = [Math.floor(this.xOf(from)), Math.floor(this.xOf(until))];
      const filled = Math.max((bytes / peak) * height, 1);
      this.fill("--memory", left, y + height - filled, Math.max(right - left, 1), filled);
    });
    this.write("--ink", `peak ${formatBytes(peak)}`, this.gutter + 6, y + height / 2);
  }

  /** @type {(range: Range, y: number, height: number) => void} */
  hatch(range, y, height) {
    const { pen } = this;
    const [left, right] = range.map((time) => this.xOf(time));
    pen.save();
    pen.beginPath();
    pen.rect(left, y, right - left, height);
    pen.clip();
    pen.beginPath();
    for (let x = this.gutter - height; x < this.width; x += 7) {
      pen.moveTo(x, y + height);
      pen.lineTo(x + height, y);
    }
    Object.assign(pen, { strokeStyle: this.style.getPropertyValue("--hatch"), lineWidth: 1 });
    pen.stroke();
    pen.restore();
  }

  /** @type {(colour: string, x: number, y: number, width: number, height: number) => void} */
  fill(colour, x, y, width, height) {
    this.pen.fillStyle = this.style.getPropertyValue(colour);
    this.pen.fillRect(x, y, width, height);
  }

  /** @type {(colour: string, text: string, x: number, y: number, room?: number) => void} */
  write(colour, text, x, y, room = this.width - x - 4) {
    const start = text.slice(0, 200);
    const fitting = Math.floor((start.length * room) / this.pen.measureText(start).width);
    this.pen.fillStyle = this.style.getPropertyValue(colour);
    this.pen.fillText(fitting < start.length ? `${start.slice(0, Math.max(fitting - 2, 1))}…` : start, x, y);
  }
}
