// Starts runs, follows the one under way, and keeps the list of past ones.

import { askApproval } from "./approval.js";
import { complain, dismiss } from "./kit/toast.js";
import { post } from "./server.js";
import { refresh, save, state, steps, update } from "./store.js";

const POLL_MS = 250;

export const runs = {
  /** The job under way, the ribbon's included. */
  active: null,
  /** Newest first, or null until they are read. */
  past: null,
  /** Why the last run did not start. */
  refusal: null,
  opened: 0,
};

let following = null;

export async function startRun({ to, dry = false } = {}) {
  if (state.pane && !(await save())) return;
  dismiss();
  try {
    await post("run", { chain: state.chain.name, to_step: steps()[to]?.name, dry_run: dry });
  } catch (error) {
    return complain(error);
  }
  Object.assign(runs, { refusal: null, opened: 0 });
  state.tab = state.tab === "diagram" ? "diagram" : "runs";
  // A poll from before the run may be about to end without having seen it.
  await following;
  const { refusal } = await follow();
  if (refusal?.needs && (await askApproval(refusal.needs))) return startRun({ to, dry });
  runs.refusal = refusal;
  update(refusal || runs.past?.[0]?.status === "failed" ? { tab: "runs" } : {});
}

/** Polls until no job is under way, and gives the last answer. */
export function follow() {
  following ??= poll()
    .catch((error) => complain(error) ?? {})
    .finally(() => {
      following = runs.active = null;
      update();
    });
  return following;
}

async function poll() {
  let progress;
  while ((progress = await post("progress")).active) {
    runs.active = progress.active;
    update();
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
  runs.past = (await post("runs")).runs;
  await refresh();
  return progress;
}

export const cancelRun = () => post("cancel").catch(complain);
