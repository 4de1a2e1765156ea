/** @import { Lane, Marks, Range, Series, Table } from "./types.js" */
import { formatCount, formatShare, formatTime } from "./format.js";
import { totalsIn } from "./spans.js";

/**
 * A table of the spans in a range that the search finds, and the series of each of its rows.
 * @param {Lane[]} lanes
 * @param {Series[]} series
 * @param {Range} range
 * @param {Marks} marks
 */
export function rangeTotals(lanes, series, range, { isFound }) {
  const totals = [...totalsIn(lanes, range)]
    .filter(([id]) => isFound[id])
    .sort(([, one], [, other]) => other.time - one.time);
  const length = Math.max(range[1] - range[0], 1);
  /** @type {Table} */
  const table = {
    title: "range",
    headings: [
      ["name", true],
      ["kind", true],
      ["count", false],
      ["total", false],
      ["of the range", false],
    ],
    rows: totals.map(([id, { count, time }]) => [
      [[series[id].scope, series[id].name].filter(Boolean).join("/"), null],
      [series[id].kind ?? series[id].status ?? "host", null],
      [formatCount(count), count],
      [formatTime(time), time],
      [formatShare(time / length), time],
    ]),
    firstRow: null,
  };
  return { table, series: totals.map(([id]) => series[id]) };
}
