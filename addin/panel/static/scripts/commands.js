// What can be done to the chain and to its selected steps, from the list or from the diagram.

import { button, tile, toolButton } from "./kit/controls.js";
import { ask, choose, labelled, menu } from "./kit/dialogs.js";
import { h, keyName } from "./kit/dom.js";
import { startRun } from "./running.js";
import { edit, openPane, select, state, steps } from "./store.js";

const chosen = () => state.selected.map((at) => steps()[at]);
const everyStep = () => steps().map((_, at) => at);
export const editSelected = (type, more) => edit(() => ({ type, steps: state.selected, ...more }));

export const membersOf = (group) => everyStep().filter((at) => steps()[at].group === group);

/** As in Excel: Ctrl adds or removes, and Shift extends. In Edit Step, it moves the form. */
export function pick(at, { ctrlKey, metaKey, shiftKey } = {}) {
  const { selected } = state;
  if (state.pane === "edit") return openPane("edit", [at]);
  if (ctrlKey || metaKey)
    return select(selected.includes(at) ? selected.filter((other) => other !== at) : [...selected, at]);
  if (!shiftKey) return select([at]);
  return select(everyStep().slice(Math.min(at, ...selected), Math.max(at, ...selected) + 1));
}

export async function newChain() {
  const content = [
    labelled("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
    labelled("Description", h("textarea", { name: "description" })),
  ];
  const submit = (values) => edit({ type: "NewChain", ...values });
  await ask("New chain", content, { confirm: "Create", submit });
}

export function describeChain() {
  const field = labelled(
    "Description",
    h("textarea", { name: "description", value: state.chain.description }),
  );
  ask(`Describe ${state.chain.name}`, field, {
    submit: (values) => edit({ type: "DescribeChain", ...values }),
  });
}

function describeSteps() {
  const field = labelled("Description", h("textarea", { name: "note", value: chosen()[0].note }));
  ask("Describe", field, { submit: (values) => editSelected("NoteSteps", values) });
}

async function pickColour({ currentTarget }) {
  const colours = state.catalogue.colours.map(({ name, fill }) => ({
    label: name,
    value: name,
    mark: tile("", fill),
  }));
  const options = [...colours, { label: "No colour", value: "", mark: tile("", "transparent") }];
  const colour = await choose("Colour", options, currentTarget, { searchable: true, grid: true });
  if (colour !== undefined) editSelected("ColourSteps", { colour });
}

async function pickIcon({ currentTarget }) {
  const icons = state.catalogue.icons.map(({ name, glyph }) => ({
    label: name,
    value: name,
    mark: tile(glyph),
  }));
  const options = [...icons, { label: "No icon", value: "", mark: tile("") }];
  const icon = await choose("Icon", options, currentTarget, { searchable: true, grid: true });
  if (icon !== undefined) editSelected("IconSteps", { icon });
}

function groupSteps() {
  const groups = new Set(
    steps()
      .map((step) => step.group)
      .filter(Boolean),
  );
  const name = h("input", { name: "group", value: chosen()[0].group, autocomplete: "off" });
  name.setAttribute("list", "groups");
  const swatch = ({ name, fill }) =>
    h("input.swatch", {
      type: "radio",
      name: "colour",
      value: name,
      title: name,
      "aria-label": name,
      style: { "--fill": fill },
    });
  const content = [
    labelled("Name", name, "Leave it blank to take the steps out of their group."),
    h(
      "datalist",
      { id: "groups" },
      [...groups].map((value) => h("option", { value })),
    ),
    h("fieldset.swatches", {}, h("legend.label", {}, "Colour"), state.catalogue.colours.map(swatch)),
  ];
  ask("Group", content, { submit: (values) => editSelected("GroupSteps", values) });
}

const invert = () => select(everyStep().filter((at) => !state.selected.includes(at)));

function more({ currentTarget }) {
  const none = !state.selected.length;
  const option = (label, value, hint) => ({ label, value, hint, disabled: none });
  const move = (to) => () => editSelected("MoveSteps", { to });
  const options = [
    { label: "Select all", value: () => select(everyStep()), hint: "Ctrl+A" },
    option("Describe…", describeSteps),
    option("Duplicate", () => editSelected("DuplicateSteps"), "Ctrl+D"),
    option("Move up", move("up"), "Alt+↑"),
    option("Move down", move("down"), "Alt+↓"),
    option("Move to top", move("top")),
    option("Move to bottom", move("bottom")),
    option(!none && chosen().every((step) => step.debug) ? "Debug off" : "Debug on", () =>
      editSelected("DebugSteps"),
    ),
    option("Run to this step", () => startRun({ to: state.selected.at(-1) })),
  ];
  menu("Steps", options, currentTarget);
}

export const addButton = () => button("Add step", () => openPane("add"), { symbol: "add" });

export function selectionButtons() {
  const disabled = !state.selected.length;
  const allOff = !disabled && chosen().every((step) => step.off);
  return [
    toolButton("edit", "Edit step", () => openPane("edit", state.selected.slice(0, 1)), { disabled }),
    toolButton("power", allOff ? "Enable" : "Disable", () => editSelected("EnableSteps", { on: allOff }), {
      disabled,
    }),
    toolButton("colour", "Colour", pickColour, { disabled }),
    toolButton("star", "Icon", pickIcon, { disabled }),
    toolButton("group", "Group", groupSteps, { disabled }),
    toolButton("invert", "Invert selection", invert),
    toolButton("remove", "Delete", () => editSelected("DeleteSteps"), { disabled }),
    toolButton("more", "More", more),
  ];
}

/** The keys that act on the step `at`, which has the focus, or on the selection. */
export function stepKeys(event, at) {
  const onSelection = (type, more) => () => state.selected.length && editSelected(type, more);
  const command = {
    Enter: () => openPane("edit", [at]),
    " ": () => pick(at, { ctrlKey: true }),
    Delete: onSelection("DeleteSteps"),
    "Ctrl+a": () => select(everyStep()),
    "Ctrl+i": invert,
    "Ctrl+d": onSelection("DuplicateSteps"),
    "Alt+ArrowUp": onSelection("MoveSteps", { to: "up" }),
    "Alt+ArrowDown": onSelection("MoveSteps", { to: "down" }),
  }[keyName(event)];
  if (!command) return;
  event.preventDefault();
  command();
}
