// What the page shows, and the edits that are not saved yet.
//
// While Add Step or Edit Step is open, edits wait here and the server replays them for each answer. At any
// other time an edit is saved at once. Edits name a step by its position in the chain.

import { complain, dismiss, tell } from "./kit/toast.js";
import { post } from "./server.js";

const TYPING_PAUSE_MS = 250;

export const state = {
  catalogue: null,
  /** The workbook as the server last described it, pending edits included. */
  book: null,
  chain: null,
  tab: "steps",
  /** "add", "edit" or null. */
  pane: null,
  selected: [],
  link: null,
  test: null,
  edits: [],
  /** Goes up whenever a form must be built afresh. */
  revision: 0,
  /** Why the pending edits cannot be made, if they cannot. */
  refusal: null,
  reshaping: false,
};

const listeners = [];
let queue = Promise.resolve();
let waiting = 0;
let typingTimer = null;
let selectedBefore = [];

export const subscribe = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (!state.edits.length) selectedBefore = state.selected;
  listeners.forEach((listener) => listener());
}

export const steps = () => state.chain?.steps ?? [];

export const select = (selected) => update({ selected: selected.toSorted((a, b) => a - b), link: null });

/** What the server needs to see the chain as the page does. */
export function sketch(edits = state.edits) {
  return {
    chain: state.chain?.name ?? "",
    fingerprint: edits.length ? state.book.fingerprint : null,
    edits: edits.map(({ form, ...edit }) => edit),
  };
}

/** Does one thing at a time, in order. Gives whether it worked. */
export function inTurn(work) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(work)
    .then(
      () => true,
      (error) => {
        if (error.conflict && state.edits.length) update({ refusal: error });
        else complain(error);
        return false;
      },
    )
    .finally(() => (document.body.ariaBusy = --waiting > 0 || typingTimer !== null));
  return queue;
}

function adopt({ chain, ...book }, changes = {}) {
  const selected = (changes.selected ?? state.selected).filter((at) => at < (chain?.steps.length ?? 0));
  const same = book.fingerprint === state.book?.fingerprint;
  const revision = state.revision + (same && !changes.rebuild ? 0 : 1);
  // Typing in a form can add or remove links, and the selected one is known only by its place.
  const linkIn = (described) => JSON.stringify(described?.links[state.link]);
  const link = revision === state.revision && linkIn(chain) === linkIn(state.chain) ? state.link : null;
  const test = book.test ?? null;
  update({ book, chain, selected, test, revision, link, refusal: null, reshaping: false });
}

async function load(chain = state.chain?.name ?? "", changes = {}) {
  const view = await post("view", { ...sketch(), chain });
  // What was typed while this was on its way rests on the old cells, and must meet the conflict.
  if (!state.edits.length || view.fingerprint === state.book.fingerprint) adopt(view, changes);
}

export const refresh = () => inTurn(() => load());

export const useTest = (test) =>
  inTurn(() => post("choose", { chain: state.chain.name, test }).then(() => load()));

export const openChain = (name) => inTurn(() => load(name, { selected: [], rebuild: true }));

/** A form's whole change so far, which replaces what the same form said before. */
export function typed(form, change) {
  if (state.edits.at(-1)?.form === form) state.edits.pop();
  state.edits.push({ ...change, form });
  clearTimeout(typingTimer);
  typingTimer = setTimeout(settle, TYPING_PAUSE_MS);
  document.body.ariaBusy = true;
  update();
}

/** Has the server check what was typed. Gives whether it can be kept. */
export async function settle() {
  const due = typingTimer !== null;
  clearTimeout(typingTimer);
  typingTimer = null;
  await inTurn(() => due && load().catch((refusal) => update({ refusal })));
  return !state.refusal;
}

/**
 * Makes an edit of the engine's, such as `{type: "DeleteSteps", steps: [2]}`. Given as a function, it is worked
 * out when its turn comes, since the edits before it may move the steps.
 */
export async function edit(described) {
  if (state.pane) await settle();
  update({ reshaping: true });
  return inTurn(() => {
    const change = typeof described === "function" ? described() : described;
    return (state.pane ? addPending(change) : write([change])).finally(() => update({ reshaping: false }));
  });
}

async function addPending(change) {
  const view = await post("view", sketch([...state.edits, change]));
  state.edits.push(change);
  adopt(view, { selected: view.edited.selected, rebuild: true });
  if (view.edited.notes.length) tell(view.edited.summary, view.edited);
}

async function write(edits) {
  const edited = await post("save", sketch(edits)).catch(async (error) => {
    if (error.conflict && !state.edits.length) await load();
    throw error;
  });
  const selected = state.pane ? state.selected : edited.selected;
  Object.assign(state, { edits: [], pane: null });
  await load(edited.chain, { selected, rebuild: true });
  tell(edited.summary, { notes: edited.notes, undo });
}

export async function save() {
  await settle();
  return inTurn(() => (state.edits.length ? write(state.edits) : update({ pane: null })));
}

export function cancel() {
  clearTimeout(typingTimer);
  typingTimer = null;
  return inTurn(() => {
    dismiss();
    update({ edits: [], pane: null, refusal: null, selected: selectedBefore });
    return load(undefined, { rebuild: true });
  });
}

const travel = (route) => () =>
  inTurn(async () => {
    if (state.edits.length) state.edits.pop();
    else await post(route).then((edited) => tell(edited.summary, edited));
    await load(undefined, { rebuild: true });
  });

export const undo = travel("undo");
export const redo = travel("redo");

/** Opens a pane, or moves it to another step, unless what was typed must be mended first. */
export async function openPane(pane, selected = state.selected) {
  if (state.edits.length && !(await settle())) return;
  update({ pane, selected, link: null });
}
