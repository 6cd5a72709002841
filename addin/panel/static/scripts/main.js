// Starts the page, and draws it again whenever the state changes.

import { newChain } from "./commands.js";
import { diagramView } from "./diagram/chain.js";
import { treeView } from "./diagram/tree.js";
import { addPane } from "./editor/add.js";
import { editPane } from "./editor/edit.js";
import { banners, header, saveBar, showTab, TABS } from "./frame.js";
import { button, emptyState } from "./kit/controls.js";
import { fill, keyName } from "./kit/dom.js";
import { fold } from "./kit/words.js";
import { runs, startRun } from "./running.js";
import { post } from "./server.js";
import {
  cancel,
  openChain,
  openPane,
  redo,
  refresh,
  save,
  state,
  steps,
  subscribe,
  undo,
  update,
} from "./store.js";
import { runsView } from "./views/runs.js";
import { stepsView } from "./views/steps.js";
import { testsView } from "./views/tests.js";

const KEEP_ALIVE_MS = 120_000;
const VIEWS = { steps: stepsView, diagram: diagramView, tests: testsView, runs: runsView, tree: treeView };
const PANES = { add: addPane, edit: editPane };
const part = (id) => document.getElementById(id);

function welcome(root) {
  const words =
    "A chain reads data, changes it step by step, and writes the result. It lives in a sheet of this workbook.";
  fill(root, emptyState("No chains yet", words, button("Make a chain", newChain, { look: "primary" })));
  return () => {};
}

/** A view sets itself up in its root once, and gives the function that draws it. */
function slot(root) {
  let mounted, draw;
  return (view) => {
    if (view !== mounted) {
      root.replaceChildren();
      mounted = view;
      draw = view?.(root);
    }
    draw?.();
  };
}

const [showView, showPane] = [slot(part("view")), slot(part("pane"))];
const drawn = new Map();

/** Leaves a part alone if it would look the same, so that a click on it is not lost. */
function redraw(id, content, ...depends) {
  const key = JSON.stringify(depends);
  if (drawn.get(id) !== key) fill(part(id), content());
  drawn.set(id, key);
}

function render() {
  const { book, chain, tab, pane, edits, selected, test, refusal } = state;
  const wasInPane =
    part("pane").contains(document.activeElement) || part("savebar").contains(document.activeElement);
  document.title = `${chain?.name ?? "Chainsheet"} – ${book.name}`;
  Object.assign(document.body.dataset, { tab, pane: pane ?? "" });
  part("pane").hidden = part("savebar").hidden = !pane;
  redraw(
    "header",
    header,
    book.chains,
    book.undo,
    book.redo,
    chain?.name,
    tab,
    edits.length > 0,
    selected,
    !runs.active,
  );
  redraw("banners", banners, book.needs, test, refusal, runs.active?.step, runs.active?.done, !runs.active);
  redraw("savebar", saveBar, edits.length);
  showView(chain ? VIEWS[tab] : welcome);
  showPane(chain && PANES[pane]);
  if (wasInPane && !pane) part("view").querySelector("[data-step][tabindex='0']")?.focus();
}

function shortcuts(event) {
  if (event.defaultPrevented || !state.chain || document.querySelector("dialog")) return;
  const typing = event.target.matches("input, textarea");
  const canRedo = !state.edits.length;
  const command = {
    Escape: state.pane && !state.edits.length && cancel,
    Insert: !typing && (() => openPane("add")),
    "Ctrl+s": save,
    "Ctrl+Enter": () => startRun(),
    "Ctrl+z": !typing && (event.shiftKey ? canRedo && redo : undo),
    "Ctrl+y": !typing && canRedo && redo,
  }[keyName(event)];
  if (!command) return;
  event.preventDefault();
  command();
}

/** The ribbon names the active sheet and the selected row; a link may name the chain and the step. */
async function start() {
  const query = new URLSearchParams(location.search);
  state.catalogue = await post("catalogue");
  if (!(await openChain(query.get("chain") ?? query.get("sheet") ?? ""))) return;
  const row =
    fold(query.get("sheet") ?? state.chain?.sheet ?? "") === fold(state.chain?.sheet ?? "") &&
    Number(query.get("row"));
  const named = steps().findIndex((step) => fold(step.name) === fold(query.get("step") ?? ""));
  const at = named < 0 ? steps().findLastIndex((step) => step.row <= row) : named;
  const view = query.get("view");
  const pane = state.chain && Object.hasOwn(PANES, view) ? (steps().length ? view : "add") : null;
  subscribe(render);
  update({ pane, selected: at >= 0 ? [at] : pane === "edit" ? [0] : [] });
  if (Object.hasOwn(TABS, view)) showTab(view);
  addEventListener("keydown", shortcuts);
  // Coming back from Excel, the cells may have changed.
  addEventListener("focus", () => state.refusal || refresh());
  addEventListener("beforeunload", (event) => state.edits.length && event.preventDefault());
  setInterval(() => post("/alive").catch(() => {}), KEEP_ALIVE_MS);
}

start()
  .catch((error) => error)
  .then((error) => {
    if (state.book) return;
    const again = button("Try again", () => location.reload(), { look: "primary" });
    fill(part("view"), emptyState("The workbook cannot be shown", error?.message ?? "", again));
  });
