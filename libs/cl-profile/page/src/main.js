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
  if (comparison) views.forEach((view, side) => (view.timeline.view.partner = views[1 - side].timeline.view));
  const searched = [...views, ...(changes ? [addChanges(changes, comparison, views)] : [])];
  search.oninput = () => searched.forEach((view) => view.search(search.value.trim().toLowerCase()));
}

/**
 * A row leads to the longest span of its commands on each side, at the scale of the longer one.
 * @param {HTMLElement} section
 * @param {Comparison} comparison
 * @param {ProfileView[]} views
 */
function addChanges(section, { table, parents, targets }, views) {
  add(section, "h2", "", "Changes");
  /** @type {TableView} */
  const changes = new TableView(section, table, {
    parents,
    named: (index, name) =>
      name.closest("tr")?.classList.toggle("fails", table.rows[index].at(-1)?.[0].endsWith("too slow")),
    clicked: (index) => {
      changes.choose(index);
      for (const side of [1, 0]) {
        const target = targets[index][side];
        if (target) views[side].show(target);
        else views[side].choose(null, null);
      }
      const spans = views.map(({ marks }) => marks.span);
      const longest = Math.max(...spans.map((span) => span?.lane.durations[span.index] ?? 0));
      spans.forEach((span, side) => span && views[side].timeline.reveal(span, true, longest));
    },
  });
  return changes;
}

showPage(JSON.parse(document.getElementById("data")?.textContent ?? ""));
