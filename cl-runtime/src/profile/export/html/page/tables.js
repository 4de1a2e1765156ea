"use strict";

const profile = JSON.parse(document.getElementById("profile").textContent);

// Text enters the page only through `textContent`, so no name becomes markup.
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function showTable({ title, headings, rows }) {
  const section = add(document.getElementById("tables"), "section");
  add(section, "h2", title);
  const table = add(section, "table");
  table.id = title;
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");

  const lines = rows.map((cells) => {
    const line = add(body, "tr");
    cells.forEach(([text], column) => {
      const cell = add(line, "td", text);
      if (headings[column][1]) Object.assign(cell, { className: "text", title: text });
    });
    return { cells, line };
  });

  headings.forEach(([name, isText], column) => {
    const heading = add(head, "th");
    heading.classList.toggle("text", isText);
    const compare = isText
      ? (a, b) => a[0].localeCompare(b[0], undefined, { numeric: true })
      : (a, b) => (a[1] ?? -1) - (b[1] ?? -1);
    add(heading, "button", name).onclick = () => {
      const ascends = heading.ariaSort ? heading.ariaSort === "descending" : isText;
      for (const other of head.children) other.removeAttribute("aria-sort");
      heading.ariaSort = ascends ? "ascending" : "descending";
      lines.sort((a, b) => (ascends ? 1 : -1) * compare(a.cells[column], b.cells[column]));
      body.replaceChildren(...lines.map(({ line }) => line));
    };
  });
}

document.getElementById("program").textContent = profile.title;
for (const warning of profile.warnings) add(document.getElementById("warnings"), "li", warning);
profile.tables.forEach(showTable);
if (profile.tables.length === 0) add(document.getElementById("tables"), "p", "No commands were recorded.");
