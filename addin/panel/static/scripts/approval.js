// Asks before a workbook may reach outside itself.

import { ask } from "./kit/dialogs.js";
import { h } from "./kit/dom.js";
import { complain } from "./kit/toast.js";
import { sentence } from "./kit/words.js";
import { post } from "./server.js";
import { state } from "./store.js";

/** Gives whether the user approved. Exactly what was shown is approved. */
export async function askApproval(needs) {
  const content = h(
    "div",
    {},
    h("p", {}, h("strong", {}, state.book.name), " asks to:"),
    h(
      "ul.needs",
      {},
      needs.map(({ words }) => h("li", {}, sentence(words))),
    ),
    h(
      "p.help",
      {},
      "Allow this only if you trust where the workbook came from. You will be asked again if it wants more.",
    ),
  );
  if (!(await ask("Allow this workbook?", content, { confirm: "Allow", decline: "Not now", cautious: true })))
    return false;
  return post("approve", { needs: needs.map(({ need }) => need) }).then(() => true, complain);
}
