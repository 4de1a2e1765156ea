/** @import { Comparison, Page } from "./types.js" */
import { commandColours } from "./colours.js";
import { add } from "./dom.js";
import { ProfileView } from "./profile_view.js";
import { TableView } from "./table.js";

/** @param {Page} page */
function showPage({ profiles, comparison }) {
  const header = add(document.body, "header");
  const title = add(header, "h1", "", comparison ? "OpenCL profiles compared " : "OpenCL profile ");
  if (!comparison) add(title, "small", "", profiles[0].title);
  const search = Object.assign(add(header, "input"), {
    type: "search",
    placeholder: "Search names",
    ariaLabel: "Search",
  });

  const main = add(document.body, "main");
  const changes = comparison && add(main, "section", "changes");
  const sides = add(main, "div", comparison ? "sides" : "");
  // Both sides have one scale, so that the shorter run looks shorter.
  const common = {
    length: Math.max(...profiles.map(({ timeline }) => timeline.length)),
    colourOf: commandColours(profiles),
  };
  const views = profiles.map((profile, side) => {
    const parent = add(sides, "div", "profile");
    if (comparison) add(add(parent, "h2", "side", side === 0 ? "Before " : "After "), "small", "", profile.title);
    return new ProfileView(parent, profile, common);
  });
  const searched = [...views, ...(changes ? [addChanges(changes, comparison, views)] : [])];
  search.oninput = () => searched.forEach((view) => view.search(search.value.trim().toLowerCase()));
}

/**
 * A row leads to the longest span of its commands on each side.
 * @param {HTMLElement} section
 * @param {Comparison} comparison
 * @param {ProfileView[]} views
 */
function addChanges(section, { table, subjects }, views) {
  add(section, "h2", "", "Changes");
  /** @type {TableView} */
  const changes = new TableView(section, table, {
    named: (index, name) => name.closest("tr")?.classList.toggle("fails", table.rows[index].at(-1)?.[0] === "too slow"),
    clicked: (index) => {
      changes.choose(index);
      const [name, scope] = subjects[index];
      for (const view of views.toReversed()) {
        const row = view.profile.rows.findIndex((row) => !row.isHost && row.name === name && row.scope === scope);
        if (row < 0) view.choose(null, null);
        else view.showLongest(row);
      }
    },
  });
  return changes;
}

showPage(JSON.parse(document.getElementById("data")?.textContent ?? ""));
