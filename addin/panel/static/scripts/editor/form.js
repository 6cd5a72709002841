// The form for one step, generated from its action's declaration.

import { button, iconButton, notice } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { fold, sentence } from "../kit/words.js";
import { state, steps, typed } from "../store.js";
import { control } from "./fields.js";
import { withCode } from "./help.js";

const isBracketed = (name) => /^\[.*\]$/s.test(name.trim());
let serial = 0;

/** Gives the form's element, and the function that shows the step's problems in it. */
export function stepForm(at, action) {
  const step = steps()[at];
  const specs = action?.settings ?? [];
  const change = { type: "SetStep", step: at };
  const form = ++serial;
  const settings = step.settings.map((setting) => {
    // Add Step leaves the placeholder, such as [Column], in the cell.
    const unnamed = !setting.value && specs.some((spec) => spec.bracketed && spec.name === setting.name);
    return unnamed ? { ...setting, name: "[]" } : { ...setting, wasBlank: !setting.value };
  });
  const general = h("div.general", { role: "alert" });
  const element = h("form.step-form", { onsubmit: (event) => event.preventDefault() });

  const report = (part) => typed(form, Object.assign(change, part));
  const isKept = ({ name, value, wasBlank }) =>
    Boolean(value) || (name !== "[]" && (wasBlank || isBracketed(name)));
  const reportSettings = () =>
    report({ settings: settings.filter(isKept).map(({ name, value, off }) => ({ name, value, off })) });

  /** `concerns` says whether a problem is this field's. */
  function field(label, content, help, concerns, ...extras) {
    const heading = label && h("div.label", {}, label, ...extras);
    const box = h(
      "div.field",
      {},
      heading,
      content,
      h("div.faults", { role: "alert" }),
      help && h("div.help", {}, withCode(help)),
    );
    return Object.assign(box, { concerns });
  }

  function cellField(part, label, kind, help, placeholder) {
    const value = part === "name" && !step.named ? "" : step[part];
    const changed = (text) => report({ [part === "from" ? "from_" : part]: text });
    return field(
      label,
      control({ kind, label, value, at, changed, placeholder }),
      help,
      (problem) => problem.part === part,
    );
  }

  function valueControl(setting, spec, label) {
    const changed = (value) => {
      setting.value = value;
      reportSettings();
    };
    const { kind, choices, default: placeholder } = spec;
    const formula =
      setting.formula &&
      h("div.help", {}, "From the cell's formula ", h("code", {}, setting.formula), ". Typing replaces it.");
    return h(
      "div.value",
      { "data-off": setting.off },
      control({ kind, label, value: setting.value, at, changed, choices, placeholder }),
      formula,
    );
  }

  function switchButton(setting, label) {
    function toggle({ currentTarget }) {
      setting.off = !setting.off;
      currentTarget.ariaPressed = currentTarget.closest(".field").querySelector(".value").dataset.off =
        setting.off;
      reportSettings();
    }
    return iconButton("power", `Switch off ${label}`, toggle, { "aria-pressed": setting.off });
  }

  const concerning = (setting) => (problem) =>
    isKept(setting) && problem.setting !== null && fold(problem.setting) === fold(setting.name);

  function plainSetting(spec) {
    let setting = settings.find(
      ({ name, shown }) => !shown && (fold(name) === spec.name || (spec.main && !name.trim())),
    );
    if (!setting)
      settings[spec.main ? "unshift" : "push"](
        (setting = { name: spec.main ? "" : spec.name, value: "", off: false }),
      );
    setting.shown = true;
    const label = sentence(spec.name);
    const extras = [
      spec.required && h("span.required", {}, "required"),
      setting.value && !spec.required && switchButton(setting, label),
    ];
    const box = field(label, valueControl(setting, spec, label), spec.help, concerning(setting), extras);
    return Object.assign(box, { isMissing: () => spec.required && !setting.value });
  }

  function removeButton(setting, label) {
    function remove({ currentTarget }) {
      const box = currentTarget.closest(".field");
      (
        box.nextElementSibling?.querySelector("input") ??
        box.closest("fieldset")?.querySelector(":scope > button")
      )?.focus();
      box.remove();
      settings.splice(settings.indexOf(setting), 1);
      reportSettings();
    }
    return iconButton("close", `Remove ${label}`, remove);
  }

  /** Any number of `[Name]` settings. */
  function namedSettings(spec) {
    const noun = spec.name.slice(1, -1);
    const rows = h("div.pairs");
    function pair(setting) {
      setting.shown = true;
      const changed = (name) => {
        setting.name = isBracketed(name) ? name.trim() : `[${name.trim()}]`;
        reportSettings();
      };
      const kind = spec.names_columns ? "column" : "name";
      const name = control({
        kind,
        label: noun,
        value: setting.name.trim().slice(1, -1),
        at,
        changed,
        placeholder: noun,
      });
      const value = valueControl(
        setting,
        { ...spec, default: sentence(spec.kind === "formula" ? "formula" : "value") },
        `${noun} value`,
      );
      const both = h("div.pair", {}, name, value, switchButton(setting, noun), removeButton(setting, noun));
      return rows.appendChild(field("", both, "", concerning(setting)));
    }
    const another = () => pair(settings[settings.push({ name: "[]", value: "", off: false }) - 1]);
    settings.filter(({ name, shown }) => !shown && isBracketed(name)).forEach(pair);
    if (spec.required && !rows.children.length) another();
    const add = button(`Add ${noun.toLowerCase()}`, () => another().querySelector("input").focus(), {
      look: "quiet",
      symbol: "add",
    });
    return h("fieldset", {}, h("legend.label", {}, noun), h("div.help", {}, withCode(spec.help)), rows, add);
  }

  /** What the action does not know is shown too, so that it is never lost unseen. */
  function straySetting(setting) {
    const label = setting.name || "Value";
    return field(
      label,
      valueControl(setting, {}, label),
      "",
      concerning(setting),
      switchButton(setting, label),
      removeButton(setting, label),
    );
  }

  const fieldsFor = (chosen) =>
    chosen.map((spec) => (spec.bracketed ? namedSettings(spec) : plainSetting(spec)));
  const inUse = (spec) =>
    step.settings.some(({ name }) => (spec.bracketed ? isBracketed(name) : fold(name) === spec.name));
  const own = specs.filter((spec) => !spec.common);
  const isProminent = (spec, place) =>
    own.length <= 5 || place < 3 || spec.required || spec.main || inUse(spec);
  const common = specs.filter((spec) => spec.common);
  const flag = (part, label) =>
    h(
      "label.choice",
      {},
      h("input", {
        type: "checkbox",
        checked: step[part],
        onchange: (event) => report({ [part]: event.target.checked }),
      }),
      label,
    );
  const section = (title, open, ...content) => h("details", { open }, h("summary", {}, title), ...content);
  const prominent = fieldsFor(own.filter(isProminent));
  const lesser = fieldsFor(own.filter((spec, place) => !isProminent(spec, place)));
  const onErrors = fieldsFor(common);

  fill(
    element,
    general,
    cellField("name", "Step name", "name", "", step.named ? step.action : step.name),
    !action && cellField("action", "Action", "action"),
    prominent,
    settings.filter(({ shown }) => !shown).map(straySetting),
    lesser.length > 0 && section("More settings", false, lesser),
    section(
      "Links and conditions",
      Boolean(step.from || step.when),
      cellField(
        "from",
        "From",
        "links",
        "The steps whose rows come in.",
        action?.source ? "Nothing: this is a source" : at ? "The step above" : "Input",
      ),
      cellField("when", "When", "when", "Run only on this outcome of a step above."),
    ),
    action && section("Bad rows and failure", common.some(inUse), onErrors),
    section(
      "Description and marks",
      Boolean(step.note || step.off || step.debug),
      cellField("note", "Description", "name"),
      h("div.flags", {}, flag("off", "Disabled"), flag("debug", "Copy rows to ETL Debug")),
    ),
  );

  function showProblems() {
    const refusal =
      state.refusal && !state.refusal.conflict
        ? [{ severity: "error", message: state.refusal.message, setting: null }]
        : [];
    let left = [...refusal, ...steps()[at].problems];
    for (const box of element.querySelectorAll(".field")) {
      const mine = left.filter(box.concerns);
      const faulty = mine.some(({ severity }) => severity === "error");
      left = left.filter((problem) => !mine.includes(problem));
      // The sheet's message for a missing value would speak of cells, and repeat the help.
      const said = faulty && box.isMissing?.() ? [{ severity: "error", message: "Fill this in." }] : mine;
      fill(
        box.querySelector(".faults"),
        said.map(({ severity, message }) => h(`div.fault.${severity}`, {}, sentence(message))),
      );
      [...box.querySelectorAll("input, textarea, select")].at(-1).ariaInvalid = faulty;
      if (faulty && box.closest("details")) box.closest("details").open = true;
    }
    fill(
      general,
      left.map(({ severity, message }) => notice(severity, message)),
    );
  }

  return { element, showProblems };
}
