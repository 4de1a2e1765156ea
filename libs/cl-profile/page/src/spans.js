// Searches and totals over the spans of lanes.

/** @import { Lane, Range, Span, SpanTest } from "./types.js" */

/** @type {(lane: Lane, index: number) => number} */
export const endOf = (lane, index) => lane.starts[index] + lane.durations[index];

/**
 * The time in which a gap in the lane may be work that was not measured.
 * @type {(lane: Lane) => Range | null}
 */
export const unmeasuredIn = (lane) => (lane.isGappy ? [0, Infinity] : lane.leftOut);

/**
 * Finds a span's index by time. Gives the lane's length if there is no such span.
 * @param {Lane} lane
 * @param {number} time
 */
export function firstEndingAfter(lane, time) {
  let low = 0;
  for (let high = lane.starts.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (endOf(lane, middle) >= time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Of the spans that pass the test, the span with the highest score.
 * @param {Lane[]} lanes
 * @param {SpanTest} test
 * @param {(lane: Lane, index: number) => number} score
 * @returns {Span | null}
 */
export function bestSpan(lanes, test, score) {
  let best = null;
  let highest = -Infinity;
  for (const lane of lanes) {
    for (let index = 0; index < lane.starts.length; index++) {
      if (test(lane, index) && score(lane, index) > highest) [best, highest] = [{ lane, index }, score(lane, index)];
    }
  }
  return best;
}

/**
 * The span at this time, or else the longest span within `reach` of that time.
 * @param {Lane} lane
 * @param {number} time
 * @param {number} reach
 * @param {SpanTest} test
 * @returns {Span | null}
 */
export function spanNear(lane, time, reach, test) {
  let best = null;
  for (let index = firstEndingAfter(lane, time - reach); lane.starts[index] <= time + reach; index++) {
    if (!test(lane, index)) continue;
    const isHit = lane.starts[index] <= time && time <= endOf(lane, index);
    if (isHit && lane.durations[index] > reach / 4) return { lane, index };
    if (!best || lane.durations[index] > lane.durations[best.index]) best = { lane, index };
  }
  return best;
}

/**
 * A span that only touches an end of the range is not in it.
 * @type {(lane: Lane, index: number, range: Range) => boolean}
 */
export const isInRange = (lane, index, [from, until]) => lane.starts[index] < until && endOf(lane, index) > from;

/**
 * The count and the time of each series, as far as its spans lie in the range.
 * @param {Lane[]} lanes
 * @param {Range} range
 */
export function totalsIn(lanes, [from, until]) {
  /** @type {Map<number, { count: number, time: number }>} */
  const totals = new Map();
  for (const lane of lanes) {
    for (let index = firstEndingAfter(lane, from); lane.starts[index] < until; index++) {
      if (!isInRange(lane, index, [from, until])) continue;
      const total = totals.get(lane.series[index]) ?? { count: 0, time: 0 };
      total.count++;
      total.time += Math.max(Math.min(endOf(lane, index), until) - Math.max(lane.starts[index], from), 0);
      totals.set(lane.series[index], total);
    }
  }
  return totals;
}

/**
 * The longest time between two spans in which no lane has one, and none was left out. The time after the last span
 * counts only if it was measured.
 * @param {Lane[]} lanes
 * @param {number} end
 * @returns {Range}
 */
export function longestGap(lanes, end) {
  const isWhole = lanes.every((lane) => !lane.isGappy);
  /** @type {(lane: Lane) => number[]} */
  const startsOf = (lane) => lane.starts.concat(lane.leftOut?.[0] ?? []);
  /** @type {(lane: Lane) => number[]} */
  const endsOf = (lane) => lane.starts.map((_, index) => endOf(lane, index)).concat(lane.leftOut?.[1] ?? []);
  const starts = Float64Array.from(lanes.flatMap(startsOf).concat(isWhole ? end : [])).sort();
  const ends = Float64Array.from(lanes.flatMap(endsOf)).sort();
  /** @type {Range} */
  let longest = [0, 0];
  ends.forEach((from, index) => {
    if (starts[index + 1] - from > longest[1] - longest[0]) longest = [from, starts[index + 1]];
  });
  return longest;
}
