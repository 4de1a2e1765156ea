// The details that open under a row. Each bar and each variant leads to its longest span.

/** @import { Row, SpanTest } from "./types.js" */
import { add, addButton } from "./dom.js";
import { formatCount, formatTime } from "./format.js";

/** The histogram's durations are within this tolerance of the real durations. */
const PRECISION = 1.01;

/**
 * @param {HTMLElement} parent
 * @param {Row} row
 * @param {string} colour
 * @param {(test: SpanTest) => void} showLongest
 */
export function addRowDetails(parent, row, colour, showLongest) {
  if (row.histogram.length > 0) addHistogram(add(parent, "figure", "histogram"), row, colour, showLongest);
  else add(parent, "p", "hint", "None was timed.");
  if (row.variants.length > 0) addVariants(add(parent, "div", "variants"), row, showLongest);
  if (row.sites.length > 0) addSites(add(parent, "div", "sites"), row);
}

/** @type {(figure: HTMLElement, row: Row, colour: string, showLongest: (test: SpanTest) => void) => void} */
function addHistogram(figure, { histogram, min, max }, colour, showLongest) {
  const [bars, most, least] = [add(figure, "div", "bars"), Math.max(...histogram), Math.max(min, 1)];
  /** @type {(bin: number) => number} */
  const edge = (bin) => least * (Math.max(max, 1) / least) ** (bin / histogram.length);
  histogram.forEach((count, bin) => {
    const [from, until] = [edge(bin), edge(bin + 1)];
    /** @type {SpanTest} */
    const isInBin = (lane, index) =>
      lane.durations[index] >= from / PRECISION && lane.durations[index] <= until * PRECISION;
    const bar = addButton(bars, "plain", "", () => showLongest(isInBin));
    bar.title = bar.ariaLabel = `${formatCount(count)} from ${formatTime(from)} to ${formatTime(until)}`;
    bar.disabled = count === 0;
    if (count > 0)
      Object.assign(add(bar, "i").style, { height: `max(3px, ${(100 * count) / most}%)`, background: colour });
  });
  const caption = add(figure, "figcaption");
  for (const text of [formatTime(min), "durations, on a log scale", formatTime(max)]) add(caption, "span", "", text);
}

/** @type {(parent: HTMLElement, row: Row, showLongest: (test: SpanTest) => void) => void} */
function addVariants(parent, { variants }, showLongest) {
  for (const heading of ["variant", "count", "total", "median", "max"]) add(parent, "b", "", heading);
  for (const [variant, { label, count, total, median, max }] of variants.entries()) {
    addButton(parent, "link", label, () => showLongest((lane, index) => lane.variants[index] === variant));
    add(parent, "span", "", formatCount(count));
    for (const time of [total, median, max]) add(parent, "span", "", max > 0 ? formatTime(time) : "-");
  }
}

/** @type {(parent: HTMLElement, row: Row) => void} */
function addSites(parent, { sites }) {
  for (const heading of ["enqueued at", "count"]) add(parent, "b", "", heading);
  for (const { label, file, count } of sites) {
    add(parent, "span", "", label).title = file ?? "";
    add(parent, "span", "", formatCount(count));
  }
}
