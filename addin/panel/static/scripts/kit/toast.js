// What has just happened, said at the foot of the page. Faults and warnings stay until they are dismissed.

import { button, iconButton, notice } from "./controls.js";
import { fill, h } from "./dom.js";
import { sentence } from "./words.js";

const SHOWN_MS = 8000;
const area = document.getElementById("toast");
let timer;

export function dismiss() {
  clearTimeout(timer);
  area.replaceChildren();
}

export function tell(message, { notes = [], undo, failed = false } = {}) {
  dismiss();
  const words = h(
    "div",
    {},
    [message, ...notes].map((line) => h("p", {}, sentence(line))),
  );
  const look = failed ? "failed" : notes.length ? "warned" : "done";
  fill(
    area,
    h(
      `div.${look}`,
      {},
      words,
      undo && button("Undo", undo, { look: "quiet" }),
      iconButton("close", "Dismiss", dismiss),
    ),
  );
  if (look === "done") timer = setTimeout(dismiss, SHOWN_MS);
}

/** An open question would hide the foot of the page, so it shows the fault itself. */
export function complain({ message }) {
  const inQuestion = document.querySelector("dialog.question .refusal");
  if (inQuestion) fill(inQuestion, notice("error", message));
  else tell(message, { failed: true });
}
