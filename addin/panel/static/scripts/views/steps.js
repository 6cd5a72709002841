// The chain as a list of steps.

import {
  addButton,
  describeChain,
  editSelected,
  membersOf,
  pick,
  selectionButtons,
  stepKeys,
} from "../commands.js";
import { badge, button, emptyState, icon, tile } from "../kit/controls.js";
import { arrowKeys, fill, h } from "../kit/dom.js";
import { drag } from "../kit/drag.js";
import { count, sentence } from "../kit/words.js";
import { openPane, select, state, steps } from "../store.js";
import { problemNotice } from "./problems.js";

export function stepsView(root) {
  const toolbar = h("div.toolbar", { role: "toolbar", "aria-label": "Steps" });
  const body = h("div.scroll.grow");
  root.append(toolbar, body);
  let shown, selection;
  return () => {
    const { chain, selected } = state;
    if (chain === shown && selected === selection) return;
    const hadFocus = body.contains(document.activeElement) && document.activeElement.matches("[data-step]");
    fill(toolbar, addButton(), selectionButtons());
    if (chain !== shown)
      fill(body, description(), chain.problems.map(problemNotice), steps().length ? list() : noSteps());
    for (const row of body.querySelectorAll("[data-step]")) {
      row.ariaSelected = selected.includes(Number(row.dataset.step));
      row.tabIndex = Number(row.dataset.step) === (selected[0] ?? 0) ? 0 : -1;
    }
    const first = body.querySelector("[aria-selected=true]");
    if (hadFocus && chain !== shown) first?.focus();
    if (selected.length === 1 && selected[0] !== selection?.[0]) first?.scrollIntoView({ block: "nearest" });
    [shown, selection] = [chain, selected];
  };
}

function description() {
  const properties = { onclick: describeChain, title: "Describe this chain", "data-key": "description" };
  return h("button.description", properties, state.chain.description || "Describe this chain…");
}

function noSteps() {
  const words = "Most chains begin by reading a file, a sheet or a database.";
  return emptyState(
    "No steps yet",
    words,
    button("Add the first step", () => openPane("add"), { look: "primary" }),
  );
}

function list() {
  const rows = steps().map((step, at) => [
    step.group && step.group !== steps()[at - 1]?.group && groupHeading(step),
    row(step, at),
  ]);
  const follow = (next, event) => event.ctrlKey || event.metaKey || pick(Number(next.dataset.step), event);
  const onkeydown = arrowKeys("[data-step]", follow);
  return h(
    "div.steps",
    { role: "listbox", "aria-label": "Steps", "aria-multiselectable": true, onkeydown },
    rows,
  );
}

function groupHeading({ group, group_fill }) {
  const properties = {
    onclick: () => select(membersOf(group)),
    style: { "--fill": group_fill },
    "data-key": `group ${group}`,
  };
  return h("button.group", { ...properties, title: "Select the group's steps" }, group);
}

function row(step, at) {
  const fault = step.problems.find(({ severity }) => severity !== "note");
  const links = [step.from && `from ${step.from}`, step.when && `when ${step.when}`]
    .filter(Boolean)
    .join(" · ");
  const properties = {
    role: "option",
    "aria-label": step.name,
    "data-step": at,
    "data-key": `step ${at}`,
    "data-state": step.off ? "off" : fault?.severity,
    "data-grouped": step.group ? "" : null,
    style: { "--group": step.group_fill },
    onclick: (event) => pick(at, event),
    ondblclick: () => openPane("edit", [at]),
    onkeydown: (event) => stepKeys(event, at),
    onpointerdown: (event) =>
      (event.pointerType === "mouse" || event.target.closest(".grip-icon")) && dragRows(event, at),
  };
  return h(
    "div.step",
    properties,
    icon("grip"),
    tile(step.icon, step.fill),
    h(
      "div.words",
      {},
      h("div", {}, h("strong", {}, step.name), step.named && h("span.help", {}, step.action)),
      step.summary && h("div.summary", {}, step.summary),
      links && h("div.links", {}, links),
      step.note && h("div.about", {}, step.note),
      fault && h(`div.fault.${fault.severity}`, {}, sentence(fault.message)),
    ),
    step.debug && badge("debug"),
    step.off ? badge("off") : step.ran && lastRun(step.ran),
  );
}

function lastRun({ status, rows_out }) {
  const shown = badge(status, status === "ok" ? count(rows_out) : status);
  shown.title = status === "ok" ? "Rows out in the last run" : "In the last run";
  return shown;
}

function dragRows(event, at) {
  const moving = state.selected.includes(at) ? state.selected : [at];
  drag(event, {
    label: moving.map((each) => steps()[each].name).join(", "),
    aim(under, { y }) {
      const element = under.closest(".step");
      if (!element) return undefined;
      const { top, height } = element.getBoundingClientRect();
      const below = y > top + height / 2;
      return {
        element,
        mark: below ? "drop-below" : "drop-above",
        before: Number(element.dataset.step) + below,
      };
    },
    drop({ before }) {
      const to = before - moving.filter((each) => each < before).length;
      if (moving.some((each, place) => each !== to + place)) editSelected("MoveSteps", { steps: moving, to });
    },
  });
}
