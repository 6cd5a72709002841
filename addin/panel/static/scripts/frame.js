// What surrounds every view: the header and tabs, the banners, and the bar for pending edits.

import { askApproval } from "./approval.js";
import { newChain } from "./commands.js";
import { button, iconButton, notice, spacer } from "./kit/controls.js";
import { menu } from "./kit/dialogs.js";
import { arrowKeys, h } from "./kit/dom.js";
import { plural } from "./kit/words.js";
import { cancelRun, follow, runs, startRun } from "./running.js";
import { cancel, openChain, redo, refresh, save, state, undo, update, useTest } from "./store.js";

export const TABS = { steps: "Steps", diagram: "Diagram", tests: "Tests", runs: "Runs", tree: "Tree" };

export function showTab(tab) {
  update({ tab });
  if (tab === "runs") follow();
}

export function header() {
  const { book, chain, edits } = state;
  const pending = edits.length > 0;
  const chains = h(
    "select",
    {
      "aria-label": "Chain",
      "data-key": "chain",
      disabled: pending,
      value: chain?.name,
      onchange: () => openChain(chains.value),
    },
    book.chains.map((name) => h("option", { value: name }, name)),
  );
  const history = (symbol, label, what, onclick) =>
    iconButton(symbol, label, onclick, { disabled: !what, title: what ? `${label}: ${what}` : label });
  const bar = h(
    "div.bar",
    {},
    chain ? chains : h("h1", {}, "Chainsheet"),
    iconButton("add", "New chain", newChain, { disabled: pending }),
    h("span.book", { title: book.live ? "Open in Excel" : "Changes are saved to the file" }, book.name),
    spacer(),
    history("undo", "Undo", pending ? "the last pending edit" : book.undo, undo),
    history("redo", "Redo", !pending && book.redo, redo),
    chain && runButtons(),
  );
  return [bar, chain && tabs()];
}

function runButtons() {
  const disabled = Boolean(runs.active);
  const options = [
    { label: "Dry run", hint: "writes nothing", value: () => startRun({ dry: true }) },
    {
      label: "Run to the selected step",
      disabled: !state.selected.length,
      value: () => startRun({ to: state.selected.at(-1) }),
    },
  ];
  return h(
    "span.split",
    {},
    button(state.edits.length ? "Save and run" : "Run", () => startRun(), {
      symbol: "run",
      disabled,
      "data-key": "run",
    }),
    iconButton("open", "Other ways to run", (event) => menu("Run", options, event.currentTarget), {
      disabled,
    }),
  );
}

function tabs() {
  const tab = ([name, label]) =>
    h(
      "button",
      {
        role: "tab",
        "aria-selected": name === state.tab,
        tabIndex: name === state.tab ? 0 : -1,
        "data-key": name,
        onclick: () => showTab(name),
      },
      label,
    );
  const onkeydown = arrowKeys("[role=tab]", (next) => next.click(), ["ArrowLeft", "ArrowRight"]);
  return h("nav", { role: "tablist", onkeydown }, Object.entries(TABS).map(tab));
}

export function banners() {
  const { refusal, test, book } = state;
  const approve = async () => (await askApproval(book.needs)) && refresh();
  return [
    refusal?.conflict && notice("error", refusal.message, button("Drop my edits and reload", cancel)),
    book.needs.length > 0 &&
      notice("warning", "This workbook needs your approval.", button("Review", approve)),
    test &&
      notice(
        "note",
        `Previews and runs use the test input “${test}”.`,
        button("Stop using it", () => useTest(null)),
      ),
    runs.active && progress(runs.active),
  ];
}

function progress({ title, done, total, step }) {
  return h(
    "div.notice.note.progress",
    {},
    h("span", {}, step ? `${title}: ${step}` : title),
    h("progress", { "aria-label": "Progress", max: total || null, value: total ? done : null }),
    button("Cancel run", cancelRun),
  );
}

export function saveBar() {
  const { edits } = state;
  return [
    h(
      "span.help",
      {},
      edits.length ? `${plural(edits.length, "edit")} not saved yet` : "Nothing changed yet",
    ),
    spacer(),
    button("Cancel", cancel),
    button("Save", save, { look: "primary", title: "Ctrl+S" }),
  ];
}
