/** @type {[number, string][]} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];

/**
 * Formats a time in the unit that fits it, with enough decimals to show a difference of `step`.
 * @param {number} ns
 */
export function formatTime(ns, step = ns / 100) {
  const [size, unit] = TIME_UNITS.find(([size]) => ns >= size) ?? [1, "ns"];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1))));
  return `${(ns / size).toFixed(decimals)} ${unit}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const step = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const number = Number((bytes / 1024 ** step).toPrecision(step === 0 ? 4 : 3));
  return `${number} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

/** @param {number} part */
export function formatShare(part) {
  return `${(100 * part).toFixed(part < 0.095 ? 1 : 0)}%`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en-US");
}
