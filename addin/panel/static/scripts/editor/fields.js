// The control for each kind of setting.

import { fill, h } from "../kit/dom.js";
import { fold } from "../kit/words.js";
import { completer, functionAround } from "./completions.js";
import { withSuggestions } from "./suggest.js";

const LONG_KINDS = ["formula", "template", "text"];
const PICKERS = {
  formula: "Columns and functions",
  text: "Fields and parameters",
  template: "Fields and parameters",
};

/** `changed` gets the text that belongs in the cell. */
export function control({ kind, label, value, at, changed, choices = [], placeholder = "" }) {
  const listed = !value || choices.some((choice) => fold(choice) === fold(value));
  if (choices.length && listed) return dropdown(label, value, choices, placeholder, changed);
  const long = LONG_KINDS.includes(kind) || value.includes("\n");
  const field = h(long ? "textarea" : "input", {
    value,
    placeholder,
    "aria-label": label,
    spellcheck: false,
    autocomplete: "off",
  });
  if (long) field.rows = 1;
  field.classList.toggle("code", kind === "formula");
  field.addEventListener("input", () => changed(field.value));
  const complete = completer(choices.length ? "choice" : kind, at, choices);
  if (!complete) return field;
  const combo = withSuggestions(field, complete, PICKERS[kind] ?? `Choose ${label}`);
  if (kind === "formula") field.after(functionHelp(field));
  return combo;
}

function dropdown(label, value, choices, usual, changed) {
  const options = [
    h("option", { value: "" }, usual && `${usual} (default)`),
    choices.map((choice) => h("option", {}, choice)),
  ];
  const current = choices.find((choice) => fold(choice) === fold(value)) ?? "";
  return h(
    "select",
    { "aria-label": label, value: current, onchange: (event) => changed(event.target.value) },
    options,
  );
}

function functionHelp(field) {
  const help = h("div.signature", { role: "note", "aria-label": "Function help" });
  function follow() {
    const found = functionAround(field.value.slice(0, field.selectionStart));
    fill(help, found && [h("code", {}, found.signature), h("span", {}, found.help)]);
  }
  for (const type of ["input", "keyup", "click"]) field.addEventListener(type, follow);
  return help;
}
