/** @import { Table } from "./types.js" */
import { add, addButton } from "./dom.js";
import { formatCount } from "./format.js";

/** Only this many rows are in the document at a time, since a browser takes a second for a thousand. */
const PAGE_ROWS = 100;

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * @typedef {object} TableListener
 * @property {(index: number) => void} clicked
 * @property {(index: number, parent: HTMLElement) => void} [opened] Fills what the chosen row opens to.
 * @property {(index: number, parent: HTMLElement) => void} [named] Adds to a row's first cell.
 * @property {number[]} [parents] For each row, the row that it stays under, or its own index.
 */

/** A table that can be sorted and searched. Rows are known by their index in the data. */
export class TableView {
  /** @type {number | null} */
  chosen = null;
  page = 0;
  query = "";

  /**
   * @param {HTMLElement} parent
   * @param {Table} table
   * @param {TableListener} [listener]
   */
  constructor(parent, table, listener) {
    this.table = table;
    this.listener = listener;
    this.order = table.rows.map((_, index) => index);
    this.found = this.order;
    this.frame = Object.assign(add(parent, "div", "frame"), { tabIndex: 0 });
    const element = add(this.frame, "table");
    element.dataset.title = table.title;
    const head = add(add(element, "thead"), "tr");
    table.headings.forEach(([name, isText], column) => {
      const heading = add(head, "th", isText ? "text" : "");
      addButton(heading, "plain", name, () => this.sort(heading, column));
    });
    this.body = add(element, "tbody");
    this.pager = add(parent, "div", "pager");
    this.render();
  }

  /** @param {number} index */
  parentOf(index) {
    return this.listener?.parents?.[index] ?? index;
  }

  /**
   * @param {HTMLElement} heading
   * @param {number} column
   */
  sort(heading, column) {
    const { headings, rows } = this.table;
    const isText = headings[column][1];
    const ascends = heading.ariaSort ? heading.ariaSort === "descending" : isText;
    for (const other of this.frame.querySelectorAll("[aria-sort]")) other.removeAttribute("aria-sort");
    heading.ariaSort = ascends ? "ascending" : "descending";
    /** @type {(one: number, other: number) => number} */
    const compare = (one, other) => {
      const [[text, number], [otherText, otherNumber]] = [rows[one][column], rows[other][column]];
      const order = isText ? collator.compare(text, otherText) : (number ?? -1e300) - (otherNumber ?? -1e300);
      return ascends ? order : -order;
    };
    this.order.sort((one, other) => {
      const [parent, otherParent] = [this.parentOf(one), this.parentOf(other)];
      if (parent !== otherParent)
        return compare(parent, otherParent) || (this.listener?.parents ? parent - otherParent : 0);
      return one === parent ? -1 : other === parent ? 1 : compare(one, other);
    });
    this.search(this.query);
  }

  /** @param {string} query In lower case. */
  search(query) {
    const { headings, rows } = this.table;
    this.query = query;
    /** @type {(cell: [string, unknown], column: number) => boolean} */
    const isFound = ([text], column) => headings[column][1] && text.toLowerCase().includes(query);
    const hits = new Set(query ? this.order.filter((index) => rows[index].some(isFound)) : this.order);
    // A row that is found brings the rows under it, and the row that it is under.
    const parents = new Set([...hits].map((index) => this.parentOf(index)));
    this.found = this.order.filter((index) => hits.has(index) || hits.has(this.parentOf(index)) || parents.has(index));
    this.turnTo(0);
  }

  /** @param {number | null} index */
  choose(index) {
    if (index === this.chosen) return;
    this.chosen = index;
    const position = index === null ? -1 : this.found.indexOf(index);
    if (position >= 0) this.page = Math.floor(position / PAGE_ROWS);
    const hadFocus = this.body.contains(document.activeElement);
    const line = this.render();
    if (hadFocus) (line?.querySelector("button") ?? this.frame).focus({ preventScroll: true });
    if (!line) return;
    // Only the frame scrolls, since the timeline must stay where it is.
    const { offsetTop, offsetHeight } = /** @type {HTMLElement} */ (line.nextElementSibling ?? line);
    const lowest = offsetTop + offsetHeight - this.frame.clientHeight;
    this.frame.scrollTop = Math.min(Math.max(this.frame.scrollTop, lowest), line.offsetTop - this.body.offsetTop);
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = page;
    this.render();
    this.frame.scrollTop = 0;
  }

  /** Gives the chosen row's element. */
  render() {
    const first = this.page * PAGE_ROWS;
    const shown = this.found.slice(first, first + PAGE_ROWS);
    this.body.replaceChildren();
    const lines = shown.map((index) => this.addRow(index));

    this.pager.replaceChildren();
    if (shown.length < this.found.length) {
      addButton(this.pager, "", "Previous", () => this.turnTo(this.page - 1)).disabled = first === 0;
      addButton(this.pager, "", "Next", () => this.turnTo(this.page + 1)).disabled =
        first + PAGE_ROWS >= this.found.length;
      add(
        this.pager,
        "span",
        "",
        `${formatCount(first + 1)} to ${formatCount(first + shown.length)} of ${formatCount(this.found.length)}`,
      );
    } else if (shown.length === 0) {
      add(this.pager, "span", "", "No row matches.");
    }
    return lines.find((_, position) => shown[position] === this.chosen);
  }

  /** @param {number} index */
  addRow(index) {
    const { table, listener } = this;
    const line = add(this.body, "tr", index === this.chosen ? "row chosen" : "row");
    table.rows[index].forEach(([text], column) => {
      const isText = table.headings[column][1];
      const cell = add(line, "td", isText ? "text" : "");
      if (column > 0 || !listener) return void add(cell, "span", "", text);
      const button = add(cell, "button", "plain", text);
      if (listener.opened) button.ariaExpanded = String(index === this.chosen);
      listener.named?.(index, button);
    });
    if (listener) line.onclick = () => listener.clicked(index);
    if (index === this.chosen && listener?.opened) {
      const cell = Object.assign(add(add(this.body, "tr", "opened"), "td"), { colSpan: table.headings.length });
      listener.opened(index, add(cell, "div", "row-details"));
    }
    return line;
  }
}
