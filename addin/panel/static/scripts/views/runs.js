// The run under way and the past ones: each step's counts and time, and the result.

import { badge, emptyState, notice } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { dataTable } from "../kit/table.js";
import { count, duration, plural } from "../kit/words.js";
import { runs } from "../running.js";
import { update } from "../store.js";
import { problemNotice } from "./problems.js";

export function runsView(root) {
  const body = h("div.scroll.grow.cards");
  root.append(body);
  let shown = {};
  return () => {
    if (Object.keys(runs).every((key) => runs[key] === shown[key])) return;
    shown = { ...runs };
    const { active, past, refusal } = runs;
    const nothing = past?.length === 0 && !active && !refusal;
    fill(
      body,
      refusal && notStarted(refusal),
      active?.run && card(active.run, "active", true),
      past?.map((run, at) => card(run, at, !active && !refusal && at === runs.opened)),
      nothing &&
        emptyState("No runs yet", "Each run appears here, with the rows and the time of every step."),
    );
  };
}

function notStarted({ error, problems, needs }) {
  const reasons = problems?.map(problemNotice) ?? notice("error", needs ? "it was not approved." : error);
  return h("section.run.refused", {}, h("h2", {}, "The chain did not run"), reasons);
}

function card(run, at, open) {
  function toggle() {
    Object.assign(runs, { opened: open ? null : at, refusal: null });
    update();
  }
  const heading = h(
    "button.heading",
    { "aria-expanded": open, "data-key": `run ${at}`, onclick: toggle },
    badge(run.status),
    h("strong", {}, run.chains.join(", "), run.dry_run && " (dry run)"),
    h("span.help", {}, run.started, at !== "active" && ` · ${duration(run.seconds)}`),
  );
  return h("section.run", {}, heading, open && details(run));
}

function details(run) {
  const facts = (title, lines) =>
    lines.length > 0 && [
      h("h3", {}, title),
      h(
        "ul.facts",
        {},
        lines.map((line) => h("li", {}, line)),
      ),
    ];
  return h(
    "div.details",
    {},
    run.message && notice(run.status === "failed" ? "error" : "note", run.message),
    run.problems.map(problemNotice),
    run.saved && notice("warning", run.saved),
    timings(run.steps),
    run.result && result(run.result),
    facts("Parameters", run.parameters),
    facts("Read", run.files),
    facts("Written outside the workbook", run.published),
  );
}

function timings(steps) {
  const longest = Math.max(...steps.map((step) => step.seconds)) || 1;
  const number = (value) => h("td.numeric", {}, value);
  function row(step) {
    const ran = !["skipped", "off"].includes(step.status);
    const remarks = [
      step.rejected > 0 && `${plural(step.rejected, "row")} rejected`,
      step.message,
      ...step.notes,
    ].filter(Boolean);
    const bar = h(
      "span.time",
      { style: { "--share": step.seconds / longest } },
      h("span", {}, duration(step.seconds)),
    );
    return h(
      "tr",
      { "data-status": step.status },
      h(
        "th",
        { scope: "row", style: { "--depth": step.depth } },
        step.step,
        step.status !== "ok" && badge(step.status),
        remarks.map((remark) => h("small", {}, remark)),
      ),
      number(ran && step.rows_in !== null && count(step.rows_in)),
      number(ran && count(step.rows_out)),
      h("td", {}, ran && step.status !== "in progress" && bar),
    );
  }
  const headings = [
    h("th", {}, "Step"),
    h("th.numeric", {}, "In"),
    h("th.numeric", {}, "Out"),
    h("th", {}, "Time"),
  ];
  return h(
    "table.timings",
    { "aria-label": "Steps of the run" },
    h("thead", {}, h("tr", {}, headings)),
    h("tbody", {}, steps.map(row)),
  );
}

function result(table) {
  const shown = table.total > table.rows.length ? `, the first ${count(table.rows.length)} shown` : "";
  return [h("h3", {}, `Result: ${plural(table.total, "row")}${shown}`), dataTable(table, "Result")];
}
