// Questions and menus. Each gives a promise of the answer, which is undefined if the user backs out.

import { button } from "./controls.js";
import { arrowKeys, fill, h } from "./dom.js";
import { matcher } from "./words.js";

const EDGE = 8;

function show(dialog, build) {
  return new Promise((resolve) => {
    const answer = (value) => {
      dialog.close();
      dialog.remove();
      resolve(value);
    };
    dialog.oncancel = () => answer();
    dialog.append(build(answer));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Gives the values of the content's named fields. `submit` may use them, and gives false to stay open. */
export function ask(title, content, { confirm = "OK", decline = "Cancel", cautious = false, submit } = {}) {
  return show(h("dialog.question", { "aria-label": title }), (answer) => {
    const confirmer = h("button.primary", {}, confirm);
    async function onsubmit(event) {
      event.preventDefault();
      const values = Object.fromEntries(new FormData(event.target));
      confirmer.disabled = true;
      if ((await submit?.(values)) !== false) answer(values);
      confirmer.disabled = false;
    }
    const decliner = button(decline, () => answer(), { autofocus: cautious });
    return h(
      "form",
      { onsubmit },
      h("h2", {}, title),
      content,
      h("div.refusal", { role: "alert" }),
      h("div.buttons", {}, decliner, confirmer),
    );
  });
}

export function labelled(label, control, help) {
  control.setAttribute("aria-label", label);
  return h("label.field", {}, h("span.label", {}, label), control, help && h("span.help", {}, help));
}

/** An option has a `label` and a `value`, and may have a `mark`, a `hint` or be `disabled`. */
export function choose(title, options, anchor, { searchable = false, grid = false } = {}) {
  const dialog = h("dialog.menu", { "aria-label": title });
  const answered = show(dialog, (answer) => {
    const list = h(grid ? "div.options.grid" : "div.options", { role: "menu" });
    const item = ({ label, value, mark, hint, disabled }) =>
      h(
        "button",
        { role: "menuitem", disabled, "aria-label": label, onclick: () => answer(value) },
        mark,
        h("span", {}, label),
        hint && h("small", {}, hint),
      );
    const offer = (search) => {
      const matches = matcher(search);
      const found = options.filter((option) => matches(option.label));
      fill(list, found.length ? found.map(item) : h("p.help", {}, "Nothing matches."));
    };
    const search = h("input", {
      placeholder: "Search",
      "aria-label": "Search",
      oninput: () => offer(search.value),
      onkeydown: (event) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        list.querySelector("button:enabled")?.click();
      },
    });
    offer("");
    dialog.addEventListener("click", (event) => event.target === dialog && answer());
    return h(
      "div",
      { onkeydown: arrowKeys("input, button:enabled") },
      h("h2", {}, title),
      searchable && search,
      list,
    );
  });
  const { left, bottom } = anchor.getBoundingClientRect();
  dialog.style.left = `${Math.max(EDGE, Math.min(left, innerWidth - dialog.offsetWidth - EDGE))}px`;
  dialog.style.top = `${Math.max(EDGE, Math.min(bottom + 4, innerHeight - dialog.offsetHeight - EDGE))}px`;
  return answered;
}

/** A menu whose values are what to do. */
export async function menu(title, options, anchor) {
  (await choose(title, options.filter(Boolean), anchor))?.();
}
