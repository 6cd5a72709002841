// The rows that the step being edited gives, kept up to date as the form changes.

import { askApproval } from "../approval.js";
import { button, notice, spacer } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { dataTable } from "../kit/table.js";
import { count, plural } from "../kit/words.js";
import { post } from "../server.js";
import { refresh, sketch, state, steps } from "../store.js";

/** Gives the preview's element, and the function that brings it up to date. */
export function livePreview(at) {
  const heading = h("div.toolbar");
  const body = h("div.rows");
  const element = h("section.preview", { "aria-label": "Preview" }, heading, body);
  let [exit, summary, working, again] = ["", "", false, false];

  function drawHeading() {
    const { exits, routes } = steps()[at];
    const offered = routes ? exits : ["", ...exits];
    if (!offered.includes(exit)) exit = offered[0] ?? "";
    const onchange = (event) => ((exit = event.target.value), renew());
    const options = offered.map((name) => h("option", { value: name }, name ? `${name} exit` : "main exit"));
    const exitPicker = h(
      "select",
      { "aria-label": "Exit", "data-key": "exit", value: exit, onchange },
      options,
    );
    fill(
      heading,
      h("h2", {}, "Preview"),
      h("span.help.ellipsis", {}, summary),
      spacer(),
      offered.length > 1 && exitPicker,
    );
  }

  function show({ table, partial, notes, parameters }) {
    const shown = table.total > table.rows.length ? `, ${count(table.rows.length)} shown` : "";
    summary = `${plural(table.total, "row")}${partial ? " of a sample" : ""}${shown}`;
    const remarks = [...notes, parameters.join("; ")].filter(Boolean);
    const [first, ...rest] = remarks;
    const heading = h("summary", {}, rest.length > 0 && h("strong", {}, `${remarks.length} notes · `), first);
    const others = rest.map((remark) => h("p", {}, remark));
    fill(body, dataTable(table, "Preview rows"), first && h("details.remarks", {}, heading, others));
  }

  function explain({ message, needs, problems }) {
    const approve = async () => (await askApproval(needs)) && refresh();
    const faulty = problems?.find(({ step }) => step !== null)?.step;
    summary = "";
    if (needs) fill(body, notice("warning", "The preview needs your approval.", button("Review", approve)));
    else if (faulty === undefined) fill(body, notice("error", message));
    else
      fill(
        body,
        h(
          "p.waiting",
          {},
          `The rows appear here once ${faulty === at ? "this step" : steps()[faulty]?.name} is set up.`,
        ),
      );
  }

  /** One request at a time: only the newest state is worth asking about. */
  async function renew() {
    again = working;
    if (working || state.refusal) return;
    element.ariaBusy = working = true;
    drawHeading();
    const draw = await post("preview", { ...sketch(), step: at, exit }).then(
      (preview) => () => show(preview),
      (error) => () => explain(error),
    );
    element.ariaBusy = working = false;
    if (!element.isConnected || !steps()[at]) return;
    if (again) return renew();
    draw();
    drawHeading();
  }

  return { element, renew };
}
