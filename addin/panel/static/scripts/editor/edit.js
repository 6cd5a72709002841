// Edit Step: the form and the preview of the selected step, with Previous and Next.

import { emptyState, iconButton, spacer, tile } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { fold } from "../kit/words.js";
import { openPane, state, steps } from "../store.js";
import { stepForm } from "./form.js";
import { actionHelp, withCode } from "./help.js";
import { livePreview } from "./preview.js";

export function editPane(root) {
  let shown = {};
  let form, preview;

  function build(at) {
    const step = steps()[at];
    const action = state.catalogue.actions.find(({ name }) => fold(name) === fold(step.action));
    const go = (to) => () => steps()[to] && openPane("edit", [to]);
    const help = h("div.inline-help", { hidden: true }, action && actionHelp(action));
    const toggleHelp = ({ currentTarget }) => (currentTarget.ariaExpanded = !(help.hidden = !help.hidden));
    const heading = h(
      "div.toolbar",
      {},
      tile(step.icon, step.fill),
      h("h2.ellipsis", {}, action?.name ?? step.action),
      h("span.help.place", {}, `${at + 1} of ${steps().length}`),
      spacer(),
      action && iconButton("help", "Help and example", toggleHelp, { "aria-expanded": false }),
      iconButton("add", "Add a step below", () => openPane("add")),
      iconButton("back", "Previous", go(at - 1), { disabled: at === 0, title: "Previous (Alt+Page Up)" }),
      iconButton("forth", "Next", go(at + 1), {
        disabled: at === steps().length - 1,
        title: "Next (Alt+Page Down)",
      }),
    );
    [form, preview] = [stepForm(at, action), livePreview(at)];
    const summary = action && h("p.help", {}, withCode(action.summary));
    const onkeydown = (event) => event.altKey && { PageUp: go(at - 1), PageDown: go(at + 1) }[event.key]?.();
    const hadFocus = root.contains(document.activeElement);
    fill(
      root,
      h(
        "div.editor",
        { onkeydown },
        heading,
        h("div.scroll.grow.settings", {}, summary, help, form.element),
        preview.element,
      ),
    );
    if (shown.at === undefined || (hadFocus && !root.contains(document.activeElement))) {
      const fields = form.element.querySelectorAll(":is(input, textarea, select):not(details *)");
      (fields[1] ?? fields[0]).focus();
    }
  }

  return () => {
    const { revision, chain, test, refusal } = state;
    const at = state.selected[0] ?? shown.at;
    root.inert = state.reshaping;
    if (!steps()[at]) {
      shown = {};
      return fill(
        root,
        emptyState("No step is selected", "Select a step to edit it, or save what you have done."),
      );
    }
    const rebuilt = at !== shown.at || revision !== shown.revision;
    if (rebuilt) build(at);
    if (rebuilt || chain !== shown.chain || refusal !== shown.refusal) form.showProblems();
    if (rebuilt || chain !== shown.chain || test !== shown.test) preview.renew();
    shown = { at, revision, chain, test, refusal };
  };
}
