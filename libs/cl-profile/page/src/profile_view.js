/** @import { Marks, Part, Profile, Range, Span, SpanTest, Table, Target } from "./types.js" */
import { FAILURE_COLOUR, HOST_COLOUR } from "./colours.js";
import { add, addButton, addSwatch } from "./dom.js";
import { formatTime } from "./format.js";
import { rangeTotals } from "./range_totals.js";
import { addRowDetails } from "./row_details.js";
import { bestSpan, isInRange, longestGap, totalsIn, unmeasuredIn } from "./spans.js";
import { addSummary } from "./summary.js";
import { TableView } from "./table.js";
import { TimelineView } from "./timeline.js";

const LEGEND_ROWS = 8;

const NO_CALL = "No command or call ran here. Calls under 100 µs are not on the timeline.";
const NO_SPAN = "The timeline has no span here.";

/** The view of one profile. It owns the selection, and keeps the tables and the timeline in step. */
export class ProfileView {
  /** @type {TableView[]} */
  tables = [];

  /**
   * @param {HTMLElement} parent
   * @param {Profile} profile
   * @param {{ length: number, colourOf: (name: string) => string }} common
   */
  constructor(parent, profile, { length, colourOf }) {
    const { series, groups } = profile.timeline;
    this.profile = profile;
    this.colourOf = colourOf;
    /** @type {Marks} */
    this.marks = { isFound: series.map(() => true), row: null, span: null, range: null };

    addSummary(add(parent, "section", "summary"), profile, {
      show: (target) => this.show(target),
      wayTo: (part) => this.wayTo(part),
      colourOf,
    });
    this.section = Object.assign(add(parent, "section", "timeline"), { hidden: groups.length === 0 });
    add(this.section, "h2", "", "Timeline");
    const colours = series.map(({ name, kind, status }) =>
      kind ? colourOf(name) : status ? FAILURE_COLOUR : HOST_COLOUR,
    );
    this.timeline = new TimelineView(
      this.section,
      profile.timeline,
      { length, colours, marks: this.marks },
      {
        chose: (span) => this.choose(span && series[span.lane.series[span.index]].row, span),
        ranged: (range) => this.setRange(range),
      },
    );
    this.addLegend();
    this.status = Object.assign(add(this.section, "div", "status"), { ariaLive: "polite" });
    this.totals = add(this.section, "div", "totals");
    const tables = add(parent, "div", "tables");
    if (profile.rows.every((row) => row.isHost)) add(tables, "p", "", "No commands were recorded.");
    for (const table of profile.tables) this.addTable(add(tables, "section"), table);
    this.choose(null, null);
  }

  addLegend() {
    const legend = add(this.section, "div", "legend series");
    const drawn = new Set(this.profile.timeline.series.map(({ row }) => row));
    const named = new Set();
    this.profile.rows.forEach(({ name, isHost }, row) => {
      if (isHost || !drawn.has(row) || named.has(name) || named.size === LEGEND_ROWS) return;
      named.add(name);
      addSwatch(
        addButton(legend, "plain", name, () => this.showLongest(row)),
        this.colourOf(name),
      );
    });
    if (this.profile.timeline.series.some(({ kind }) => !kind)) addSwatch(add(legend, "span", "", "host"), HOST_COLOUR);
    if (this.profile.timeline.series.some(({ status }) => status))
      addSwatch(add(legend, "span", "", "failed call"), FAILURE_COLOUR);
    if (this.timeline.lanes.some(unmeasuredIn)) {
      addSwatch(add(legend, "span", "", "not measured"), "").classList.add("hatched");
    }
  }

  /**
   * @param {HTMLElement} section
   * @param {Table} table
   */
  addTable(section, table) {
    const { firstRow } = table;
    add(section, "h2", "", table.title.replaceAll("_", " "));
    if (firstRow === null) return void this.tables.push(new TableView(section, table));
    const { rows } = this.profile;
    /** @type {(row: number) => string} */
    const colour = (row) => (rows[row].isHost ? HOST_COLOUR : this.colourOf(rows[row].name));
    this.tables.push(
      new TableView(section, table, {
        clicked: (index) =>
          firstRow + index === this.marks.row ? this.choose(null, null) : this.showLongest(firstRow + index),
        named: (index, cell) => void addSwatch(cell, colour(firstRow + index)),
        opened: (index, parent) => {
          const row = firstRow + index;
          addRowDetails(parent, rows[row], colour(row), (test) => this.showLongest(row, test));
        },
      }),
    );
  }

  /** @param {string} query In lower case. */
  search(query) {
    this.tables.forEach((table) => table.search(query));
    const foundRows = new Set(
      this.tables.flatMap(({ table: { firstRow }, found }) =>
        firstRow === null ? [] : found.map((index) => firstRow + index),
      ),
    );
    this.marks.isFound = this.profile.timeline.series.map(({ name, row }) =>
      row === null ? name.toLowerCase().includes(query) : foundRows.has(row),
    );
    if (this.marks.row !== null && !foundRows.has(this.marks.row)) this.choose(null, null);
    this.setRange(this.marks.range);
  }

  /**
   * @param {number} row
   * @returns {SpanTest}
   */
  isOf(row) {
    const { series } = this.profile.timeline;
    return (lane, index) => series[lane.series[index]].row === row;
  }

  /** @param {Target} target */
  show({ row, variants, status, start, duration }) {
    const { series } = this.profile.timeline;
    /** @type {SpanTest} */
    const isMeant = (lane, index) =>
      (!variants || variants.includes(lane.variants[index])) &&
      (!status || series[lane.series[index]].status === status) &&
      (start ?? lane.starts[index]) === lane.starts[index] &&
      (duration ?? lane.durations[index]) === lane.durations[index];
    this.showLongest(row, variants || status || duration !== null ? isMeant : undefined);
  }

  /**
   * @param {number} row
   * @param {SpanTest} [test]
   */
  showLongest(row, test) {
    const isOfRow = this.isOf(row);
    /** @type {SpanTest} */
    const isMeant = (lane, index) => isOfRow(lane, index) && (test?.(lane, index) ?? true);
    const span = bestSpan(this.timeline.lanes, isMeant, (lane, index) => lane.durations[index]);
    const { max } = this.profile.rows[row];
    const lacksLongest = !test && span && span.lane.durations[span.index] < max;
    this.choose(row, span, lacksLongest ? `The longest took ${formatTime(max)}, and is not on the timeline.` : "");
    if (span) this.timeline.reveal(span, true);
    const table = this.tables.find((table) => table.chosen !== null);
    (span ? this.section : table?.frame)?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {number | null} row
   * @param {Span | null} span
   */
  choose(row, span, remark = "") {
    Object.assign(this.marks, { row, span });
    for (const view of this.tables) {
      const { firstRow, rows } = view.table;
      const index = row === null || firstRow === null ? -1 : row - firstRow;
      view.choose(index >= 0 && index < rows.length ? index : null);
    }
    this.timeline.redraw();

    this.status.replaceChildren();
    if (row === null && !span) return TimelineView.addHelp(this.status);
    if (!span) return void add(this.status, "p", "hint", "No such span is on the timeline.");
    const buttons = add(this.status, "span", "steps");
    if (row !== null) {
      addButton(buttons, "earlier", "‹", () => this.stepInRow(row, span, -1)).ariaLabel = "The previous one";
      addButton(buttons, "later", "›", () => this.stepInRow(row, span, 1)).ariaLabel = "The next one";
    }
    const [name, ...facts] = this.timeline.describe(span);
    const text = add(this.status, "p", "span-details", ` ${facts.join(" · ")}${remark && `. ${remark}`}`);
    text.prepend(add(text, "b", "", name));
  }

  /** @type {(row: number, from: Span, direction: number) => void} */
  stepInRow(row, from, direction) {
    const isOfRow = this.isOf(row);
    /** @type {(lane: Span["lane"], index: number) => number} */
    const ahead = (lane, index) => direction * (lane.starts[index] - from.lane.starts[from.index]);
    const span = bestSpan(
      this.timeline.lanes,
      (lane, index) => isOfRow(lane, index) && ahead(lane, index) > 0,
      (lane, index) => -ahead(lane, index),
    );
    if (!span) return;
    this.choose(row, span);
    this.timeline.reveal(span, false);
    this.status.querySelectorAll("button")[direction > 0 ? 1 : 0].focus({ preventScroll: true });
  }

  /** @param {Range | null} range */
  setRange(range) {
    this.marks.range = range;
    this.timeline.redraw();
    this.totals.replaceChildren();
    if (!range) return;
    const length = range[1] - range[0];
    const [from, until] = range.map((time) => formatTime(time, length / 100));
    const bar = add(this.totals, "div", "toolbar");
    addButton(bar, "", "Zoom to it", () => this.timeline.view.frame(range, 0.9));
    addButton(bar, "clear-range", "Clear", () => this.setRange(null));
    const { lanes } = this.timeline;
    const isPartial = lanes.map(unmeasuredIn).some((time) => time && time[0] < range[1] && time[1] > range[0]);
    add(
      bar,
      "b",
      "",
      `${formatTime(length)} from ${from} to ${until}${isPartial ? ", as far as it was measured" : ""}`,
    );
    const { table, series } = rangeTotals(lanes, this.profile.timeline.series, range, this.marks);
    if (totalsIn(lanes, range).size === 0) return void add(this.totals, "p", "", isPartial ? NO_SPAN : NO_CALL);
    new TableView(this.totals, table, {
      clicked: (index) =>
        series[index].row !== null && this.showLongest(series[index].row, (lane, at) => isInRange(lane, at, range)),
    });
  }

  /**
   * A part of the summary that has no row is shown as a stretch of the timeline.
   * @param {Part} part
   */
  wayTo({ name, time, row }) {
    /** @type {(range: Range) => void} */
    const show = (range) => {
      this.choose(null, null);
      this.setRange(range);
      this.timeline.view.frame(range, 0.5);
      this.section.scrollIntoView({ block: "nearest" });
    };
    const { length, groups } = this.profile.timeline;
    if (row !== null) return () => this.showLongest(row);
    if (groups.length === 0) return null;
    if (name === "own code") return () => show(longestGap(this.timeline.lanes, length));
    const first = groups.flatMap(({ lanes }) => lanes).reduce((first, lane) => Math.min(first, lane.starts[0]), time);
    return name === "start-up" ? () => show([0, first]) : null;
  }
}
