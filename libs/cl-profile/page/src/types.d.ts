// The data that `src/export/html/` writes into the page. Times are nanoseconds, and moments count from the run's start.

export interface Page {
  /** One profile, or the two sides of a comparison. */
  profiles: Profile[];
  comparison: Comparison | null;
}

export interface Comparison {
  table: Table;
  /** For each row, the index of the row that it stays under, or its own index. */
  parents: number[];
  /** For each row, its commands on each side. */
  targets: (Target | null)[][];
}

/** What a link leads to: a row, and those of its spans that agree with each other field that has a value. */
export interface Target {
  row: number;
  /** Indices into the row's variants. */
  variants: number[] | null;
  status: string | null;
  start: number | null;
  duration: number | null;
}

export interface Profile {
  title: string;
  summary: Summary;
  warnings: string[];
  tables: Table[];
  /** The rows of commands, followed by the rows of the host. */
  rows: Row[];
  timeline: Timeline;
}

export interface Summary {
  wall: number;
  deviceTime: number;
  peakBytes: number;
  isEstimate: boolean;
  /** Where the wall time went, or without a trace the device time. */
  parts: Part[];
  notes: Note[];
}

export interface Part {
  name: string;
  time: number;
  row: number | null;
}

/** A finding, a failure or an interrupted call. */
export interface Note {
  isFailure: boolean;
  title: string;
  site: string | null;
  cause: string | null;
  cure: string | null;
  log: string | null;
  target: Target | null;
}

export interface Table {
  title: string;
  /** Each column's heading, and whether it is text. */
  headings: [string, boolean][];
  /** Each cell's text, and the number to sort it by. */
  rows: [string, number | null][][];
  /** The index of this table's first row in the profile's `rows`, if they include it. */
  firstRow: number | null;
}

export interface Row {
  name: string;
  scope: string;
  isHost: boolean;
  min: number;
  max: number;
  /** Counts of durations, in bins on a logarithmic scale from `min` to `max`. */
  histogram: number[];
  variants: Variant[];
  /** The places that enqueued the commands, the most frequent first. */
  sites: Site[];
}

export interface Site {
  label: string;
  /** The source file with its folder, which the label leaves out. */
  file: string | null;
  count: number;
}

export interface Variant {
  label: string;
  count: number;
  total: number;
  median: number;
  max: number;
}

export interface Timeline {
  length: number;
  series: Series[];
  groups: Group[];
}

/** What spans of one row have in common. */
export interface Series {
  name: string;
  scope: string;
  kind: string | null;
  /** The error that these calls returned. */
  status: string | null;
  row: number | null;
}

export interface Group {
  title: string;
  lanes: Lane[];
  /** Pairs of a moment and the most bytes held from then until the next pair. */
  memory: [number, number][];
}

/** Spans that do not overlap, by their start. */
export interface Lane {
  name: string;
  /** Whether the lane's device has commands without a time, anywhere in the run. */
  isGappy: boolean;
  /** The time in which the timeline's cap has left out spans of the lane's process. */
  leftOut: Range | null;
  starts: number[];
  durations: number[];
  series: number[];
  /** Each span's index among its row's variants. */
  variants: number[];
  sizes: number[];
}

// Types that only the script uses.

export interface Span {
  lane: Lane;
  index: number;
}

export type Range = [from: number, until: number];

export type SpanTest = (lane: Lane, index: number) => boolean;

/** One line of the timeline. It is a heading if it has neither a lane nor memory. */
export interface Line {
  name: string;
  top: number;
  height: number;
  lane?: Lane;
  memory?: [number, number][];
}

/** What the timeline marks. */
export interface Marks {
  /** For each series, whether the search finds it. */
  isFound: boolean[];
  row: number | null;
  span: Span | null;
  range: Range | null;
}
