// A list of suggestions under a text field.

import { iconButton } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { fold } from "../kit/words.js";

const MOST_OFFERED = 300;
let serial = 0;

/**
 * Wraps a field. `complete(textBeforeCaret, asked)` gives `{typed, options}`: the options may replace the last
 * `typed` characters. An option has a `label`, and may have a `hint` and other text to `insert`.
 */
export function withSuggestions(field, complete, title) {
  const list = h("div.suggestions", {
    role: "listbox",
    id: `suggestions-${++serial}`,
    hidden: true,
    tabIndex: -1,
  });
  let [offered, active, start] = [[], -1, 0];
  let turn = 0;

  function show(options, at) {
    [offered, active] = [options, at];
    list.hidden = !options.length;
    field.ariaExpanded = !list.hidden;
    const item = (option, place) =>
      h(
        "div",
        {
          role: "option",
          id: `${list.id}-${place}`,
          "aria-label": option.label,
          "aria-selected": place === at,
          onclick: () => accept(option),
        },
        h("span", {}, option.label),
        h("small", {}, option.hint),
      );
    fill(list, options.map(item));
    field.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    (list.children[at] ?? list).scrollIntoView({ block: "nearest" });
  }

  function close() {
    turn += 1;
    show([], -1);
  }

  async function open(asked) {
    const mine = ++turn;
    const caret = field.selectionStart;
    const {
      typed = "",
      options = [],
      lead = "",
    } = (await complete(field.value.slice(0, caret), asked)) ?? {};
    if (mine !== turn || document.activeElement !== field) return;
    const wanted = fold(typed.replace(/^(\$\{|#)?\[?@?/, ""));
    const rank = ({ label }) => fold(label).replace(/^\[/, "").indexOf(wanted);
    const matching = options.filter(
      (option) => rank(option) >= 0 && (option.insert ?? option.label) !== typed,
    );
    const sorted = matching.toSorted((a, b) => Math.sign(rank(a)) - Math.sign(rank(b)));
    start = caret - typed.length;
    const led = (asked && !sorted.length ? options : sorted).map((option) => ({ ...option, lead }));
    show(led.slice(0, MOST_OFFERED), asked ? 0 : -1);
  }

  function accept({ label, insert = label, lead }) {
    // The closing bracket may be there already.
    const closed =
      /[\]}]$/.test(insert) &&
      start < field.selectionEnd &&
      field.value[field.selectionEnd] === insert.at(-1);
    field.setRangeText(lead + insert, start, field.selectionEnd + closed, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    close();
  }

  function onkeydown(event) {
    const move = (by) => () =>
      show(offered, (Math.max(active, -by, -1) + by + offered.length) % offered.length);
    const take = active >= 0 && (() => accept(offered[active]));
    const opens =
      (event.key === "ArrowDown" && (event.altKey || field.tagName === "INPUT")) ||
      (event.key === " " && event.ctrlKey);
    const keys = { ArrowDown: move(1), ArrowUp: move(-1), Enter: take, Tab: take, Escape: close };
    const command = list.hidden ? opens && (() => open(true)) : keys[event.key];
    if (!command) return;
    event.preventDefault();
    command();
  }

  function browse() {
    if (!list.hidden) return close();
    if (document.activeElement !== field) field.setSelectionRange(field.value.length, field.value.length);
    field.focus();
    return open(true);
  }

  Object.assign(field, { role: "combobox", ariaExpanded: false, ariaAutoComplete: "list" });
  field.setAttribute("aria-controls", list.id);
  field.addEventListener("input", () => open(false));
  field.addEventListener("keydown", onkeydown);
  field.addEventListener("blur", close);
  const keepFocus = (event) => event.target !== field && event.preventDefault();
  return h(
    "div.combo",
    { onmousedown: keepFocus },
    field,
    iconButton("open", title, browse, { tabIndex: -1 }),
    list,
  );
}
