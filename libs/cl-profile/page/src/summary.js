// The summary: how long the run took, where the time went, and what is wrong.

/** @import { Note, Part, Profile, Target } from "./types.js" */
import { ACTIVITY_COLOURS } from "./colours.js";
import { add, addButton, addSwatch } from "./dom.js";
import { formatBytes, formatShare, formatTime } from "./format.js";

/** Further notes, and further warnings, are folded away. */
const MOST_UNFOLDED = 3;

/**
 * @typedef {object} Evidence
 * @property {(target: Target) => void} show
 * @property {(part: Part) => (() => void) | null} wayTo
 * @property {(name: string) => string} colourOf
 */

/**
 * @param {HTMLElement} parent
 * @param {Profile} profile
 * @param {Evidence} evidence
 */
export function addSummary(parent, { summary, warnings }, evidence) {
  const { wall, deviceTime, peakBytes, isEstimate, parts, notes } = summary;
  const mark = isEstimate ? "~" : "";
  const figures = add(parent, "dl", "figures");
  /** @type {(name: string, value: string) => void} */
  const addFigure = (name, value) => {
    const figure = add(figures, "div");
    add(figure, "dt", "", name);
    add(figure, "dd", "", value);
  };
  if (wall > 0) addFigure("wall time", formatTime(wall));
  addFigure("device time", mark + formatTime(deviceTime));
  if (peakBytes > 0) addFigure("peak memory", formatBytes(peakBytes));

  addParts(parent, parts, mark, evidence);
  addFolded(add(parent, "div", "notes"), notes, (list, note) => addNote(list, note, evidence));
  addFolded(add(parent, "div", "warnings"), warnings, (list, warning) => add(list, "p", "warning", warning));
}

/** @type {(parent: HTMLElement, parts: Part[], mark: string, evidence: Evidence) => void} */
function addParts(parent, parts, mark, { wayTo, colourOf }) {
  const whole = parts.reduce((sum, part) => sum + part.time, 0);
  if (whole === 0) return;
  const [bar, legend] = [add(parent, "div", "parts"), add(parent, "div", "legend where")];
  for (const part of parts) {
    const colour = Object.hasOwn(ACTIVITY_COLOURS, part.name) ? ACTIVITY_COLOURS[part.name] : colourOf(part.name);
    const [text, show] = [`${part.name} ${mark}${formatShare(part.time / whole)}`, wayTo(part)];
    const piece = Object.assign(add(bar, "i"), { title: `${text}, ${formatTime(part.time)}`, onclick: show });
    Object.assign(piece.style, { flexGrow: (1000 * part.time) / whole, background: colour });
    const entry = show ? addButton(legend, "plain", text, show) : add(legend, "span", "", text);
    entry.title = piece.title;
    addSwatch(entry, colour ?? "");
  }
}

/** @type {(parent: HTMLElement, note: Note, evidence: Evidence) => void} */
function addNote(parent, { isFailure, title, site, cause, cure, log, target }, { show }) {
  const card = add(parent, "article", isFailure ? "note failure" : "note finding");
  add(card, "h3", "", title);
  if (site) add(card, "code", "", site);
  if (cause) add(card, "p", "", `${cause}.`);
  if (cure) add(card, "p", "", `Cure: ${cure}.`);
  if (log) addLog(card, log);
  if (target) addButton(card, "link", "Show the evidence", () => show(target));
}

/**
 * A log may begin with many warnings, so it opens at its first error.
 * @type {(card: HTMLElement, log: string) => void}
 */
function addLog(card, log) {
  const start = log.lastIndexOf("\n", Math.max(log.indexOf("error"), 0)) + 1;
  const box = Object.assign(add(card, "pre", "", log.slice(0, start)), { tabIndex: 0 });
  const rest = add(box, "span", "", log.slice(start));
  requestAnimationFrame(() => (box.scrollTop = rest.offsetTop));
}

/** @type {<Item>(parent: HTMLElement, items: Item[], addItem: (list: HTMLElement, item: Item) => unknown) => void} */
function addFolded(parent, items, addItem) {
  items.slice(0, MOST_UNFOLDED).forEach((item) => addItem(parent, item));
  const rest = items.slice(MOST_UNFOLDED);
  if (rest.length === 0) return;
  const unfold = addButton(parent, "link more", `Show ${rest.length} more`, () => {
    unfold.remove();
    rest.forEach((item) => addItem(parent, item));
  });
}
