// Add Step: the catalogue of actions. Several can be added in a row, and then set up.

import { button, iconButton, spacer, tile } from "../kit/controls.js";
import { arrowKeys, fill, h, keyName } from "../kit/dom.js";
import { drag } from "../kit/drag.js";
import { matcher, plural } from "../kit/words.js";
import { edit, openPane, state, steps } from "../store.js";
import { actionHelp, withCode } from "./help.js";

export function addPane(root) {
  const { actions } = state.catalogue;
  const where = h("span.help.ellipsis");
  const filters = h("div.chips", { role: "group", "aria-label": "Categories" });
  const list = h("div.scroll.actions", { role: "listbox", "aria-label": "Actions" });
  const about = h("div.scroll.about-action", { role: "region", "aria-label": "Help" });
  const buttons = h("div.buttons");
  const search = h("input", {
    placeholder: "Search, or use a regular expression",
    "aria-label": "Search actions",
  });
  let [category, found, current, added] = ["All", [], null, []];
  let adding = Promise.resolve();

  /** Each waits for the one before it, since it goes below that one. */
  function add(action, after) {
    adding = adding.then(async () => {
      if (
        !(await edit({ type: "AddStep", action: action.name, after: after ?? state.selected.at(-1) ?? null }))
      )
        return;
      const at = state.selected[0];
      added = [...added.map((other) => other + (other >= at)), at];
      drawButtons();
    });
    return adding;
  }

  const setUp = () =>
    adding.then(() => added.length && openPane("edit", [Math.min(...added, steps().length - 1)]));

  function drawButtons() {
    const label = added.length ? `Set up ${plural(added.length, "step")}` : "Add and set up";
    const finish = () => (added.length ? setUp() : add(current).then(setUp));
    fill(
      buttons,
      button("Add", () => add(current), { symbol: "add", disabled: !current, title: "Enter" }),
      button(label, finish, { look: "primary", disabled: !current && !added.length, "data-key": "set up" }),
    );
  }

  function highlight(action) {
    current = action;
    for (const option of list.querySelectorAll("[role=option]")) {
      option.ariaSelected = option.ariaLabel === action?.name;
      option.tabIndex = option.ariaLabel === action?.name ? 0 : -1;
    }
    fill(
      about,
      action && [h("h2", {}, action.name), h("p", {}, withCode(action.summary)), actionHelp(action)],
    );
    about.scrollTop = 0;
    drawButtons();
  }

  function option(action) {
    const properties = {
      role: "option",
      "aria-label": action.name,
      onfocus: () => highlight(action),
      ondblclick: () => add(action),
      onpointerdown: (event) =>
        drag(event, { label: action.name, aim: aimAtChain, drop: ({ after }) => add(action, after) }),
    };
    const words = h(
      "div.words",
      {},
      h("strong", {}, action.name),
      h("div.help.ellipsis", {}, action.summary.replaceAll("`", "")),
    );
    return h("div.action", properties, tile(action.icon, action.fill), words);
  }

  function drawList() {
    const matches = matcher(search.value);
    const offered = actions.filter((action) => category === "All" || action.category === category);
    const named = search.value.trim() ? offered.filter(({ name }) => matches(name)) : [];
    const others = offered.filter(
      (action) => !named.includes(action) && [action.summary, action.subgroup].some(matches),
    );
    found = [...named.toSorted((a, b) => a.name.length - b.name.length), ...others];
    const heading = (action) =>
      named.includes(action) ? "By name" : `${action.category} · ${action.subgroup}`;
    const entries = found.map((action, at) => [
      (!at || heading(action) !== heading(found[at - 1])) && h("h3", {}, heading(action)),
      option(action),
    ]);
    fill(list, found.length ? entries : h("p.help", {}, "No action matches."));
    list.scrollTop = 0;
    const chip = (name) =>
      button(name, () => ((category = name), drawList()), { "aria-pressed": name === category });
    fill(filters, ["All", ...new Set(actions.map((action) => action.category))].map(chip));
    highlight(found[0]);
  }

  function onkeydown(event) {
    if (keyName(event) !== "Enter" || !current || !event.target.matches("input, [role=option]")) return;
    add(current);
    if (event.shiftKey) setUp();
    search.select();
  }

  search.oninput = drawList;
  const catalogue = h(
    "div.catalogue",
    { onkeydown: arrowKeys("input, [role=option]") },
    search,
    filters,
    list,
  );
  const toEditor = iconButton("edit", "Edit the selected step", () =>
    openPane("edit", state.selected.slice(0, 1)),
  );
  const heading = h("div.toolbar", {}, h("h2", {}, "Add step"), where, spacer(), toEditor);
  root.append(heading, h("div.adder", { onkeydown }, catalogue, about), buttons);
  drawList();
  search.focus();
  return () => {
    const above = steps()[state.selected.at(-1)] ?? steps().at(-1);
    where.textContent = above ? `below ${above.name}` : "as the first step";
    toEditor.disabled = !state.selected.length;
  };
}

/** Dropped on a step it goes below it, on a link it goes above the link's end, and elsewhere it goes last. */
function aimAtChain(under) {
  const element = under.closest("#view [data-step], #view [data-link], #view .scroll");
  if (!element || !["steps", "diagram"].includes(state.tab)) return undefined;
  const { step, link } = element.dataset;
  const after = link ? state.chain.links[link].target - 1 : Number(step ?? steps().length - 1);
  return { element, mark: "drop-below", after };
}
