// The chain as a graph, in which steps, groups and links can be selected and changed.

import { addButton, membersOf, pick, selectionButtons, stepKeys } from "../commands.js";
import { iconButton, spacer } from "../kit/controls.js";
import { arrowKeys, fill, h, svg } from "../kit/dom.js";
import { openPane, select, state, steps, update } from "../store.js";
import { dragLink, linkButtons, removeLink, stepLinkButtons } from "./links.js";
import { viewport } from "./viewport.js";

const PARTS = "[data-step], [data-link], [data-group]";

export function diagramView(root) {
  const toolbar = h("div.toolbar", { role: "toolbar", "aria-label": "Steps" });
  const context = h("div.toolbar.context");
  const legend = h(
    "div.legend",
    { role: "img", "aria-label": "Legend", hidden: true },
    svg(state.catalogue.legend),
  );
  const toggleLegend = ({ currentTarget }) =>
    (currentTarget.ariaExpanded = !(legend.hidden = !legend.hidden));
  const picture = () => ({
    kind: "Diagram",
    name: state.chain.sheet,
    shapes: [state.chain.title, state.chain.drawing, state.chain.legend].filter(Boolean),
  });
  const { element, area, show } = viewport(
    "Diagram",
    picture,
    iconButton("key", "Show the legend", toggleLegend, { "aria-expanded": false }),
  );
  element.append(legend);
  root.append(toolbar, context, element);
  listen(area);
  let shown = {};

  return () => {
    const { chain, selected, link } = state;
    if (chain === shown.chain && selected === shown.selected && link === shown.link) return;
    if (chain !== shown.chain) show(chain.drawing, makeFocusable);
    fill(toolbar, addButton(), selectionButtons());
    fill(context, contextButtons());
    for (const part of area.querySelectorAll("[data-step], [data-link]")) {
      const { step } = part.dataset;
      part.ariaPressed = step ? selected.includes(Number(step)) : Number(part.dataset.link) === link;
      part.tabIndex = step && Number(step) === (selected[0] ?? 0) ? 0 : -1;
    }
    if (selected.length === 1 && selected[0] !== shown.selected?.[0]) {
      area.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    shown = { chain, selected, link };
  };
}

function contextButtons() {
  const { chain, selected, link } = state;
  if (link !== null) return linkButtons(chain.links[link]);
  if (selected.length === 1)
    return [h("strong.ellipsis", {}, steps()[selected[0]].name), spacer(), stepLinkButtons(selected[0])];
  const hint = steps().length ? "Drag from one step to another to link them." : "Add a step to begin.";
  return h(
    "span.help.ellipsis",
    {},
    chain.counted ? `Row counts are from the run of ${chain.counted}.` : hint,
  );
}

function makeFocusable(drawing) {
  for (const part of drawing.querySelectorAll(PARTS)) {
    part.role = "button";
    part.dataset.key = part.dataset.step ?? part.ariaLabel;
  }
}

function choosePart({ dataset }, event) {
  if (dataset.step) pick(Number(dataset.step), event);
  else if (dataset.link)
    update({ link: Number(dataset.link), selected: state.pane === "edit" ? state.selected : [] });
  else select(membersOf(dataset.group));
}

function listen(area) {
  const on = (type, selector, act) =>
    area.addEventListener(type, (event) => {
      const part = event.target.closest(selector);
      if (part) act(part, event);
    });
  on("click", PARTS, choosePart);
  on("dblclick", "[data-step]", ({ dataset }) => openPane("edit", [Number(dataset.step)]));
  on(
    "pointerdown",
    "[data-step]",
    (card, event) =>
      (event.pointerType === "mouse" || event.target.matches(".handle")) && dragLink(event, card),
  );
  on("keydown", "[data-step]", ({ dataset }, event) => stepKeys(event, Number(dataset.step)));
  on(
    "keydown",
    "[data-link]",
    ({ dataset }, event) => event.key === "Delete" && removeLink(state.chain.links[dataset.link]),
  );
  area.addEventListener("click", (event) => event.target.closest(PARTS) || state.pane || select([]));
  area.addEventListener("keydown", arrowKeys("[data-step]", choosePart));
  // Left and Right go round the links that enter a step, and Down returns to the step.
  on("keydown", "[data-step], [data-link]", (part, event) => {
    const { links } = state.chain;
    const at = links[part.dataset.link]?.target ?? Number(part.dataset.step);
    const entering = [...area.querySelectorAll("[data-link]")].filter(
      ({ dataset }) => links[dataset.link].target === at,
    );
    const ring = [area.querySelector(`[data-step="${at}"]`), ...entering];
    const place = ring.indexOf(part);
    const next = ring.at(
      { ArrowRight: (place + 1) % ring.length, ArrowLeft: place - 1, ArrowDown: place ? 0 : ring.length }[
        event.key
      ] ?? ring.length,
    );
    if (!next) return;
    event.preventDefault();
    next.focus();
    choosePart(next, {});
  });
}
