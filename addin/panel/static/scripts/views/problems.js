// What validation found, each with a way to the step at fault.

import { button, notice } from "../kit/controls.js";
import { openPane } from "../store.js";

export function problemNotice({ severity, message, place, step }) {
  const mend =
    Number.isInteger(step) && button("Open", () => openPane("edit", [step]), { "data-key": place });
  return notice(severity, place ? `${place}: ${message}` : message, mend);
}
