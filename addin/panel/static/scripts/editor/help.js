// An action's help, with its worked example.

import { h } from "../kit/dom.js";
import { dataTable } from "../kit/table.js";

export function actionHelp({ details, example }) {
  const typed = { columns: [{ name: "Setting" }, { name: "Value" }], rows: example.settings };
  const part = (title, content) => h("figure", {}, h("figcaption", {}, title), content);
  const tables = (list) => list.map(({ title, table }) => part(title, dataTable(table, title)));
  return h(
    "div.action-help",
    {},
    h("h3", {}, "Example"),
    h(
      "div.example",
      {},
      example.files.map(({ name, text }) => part(name, h("pre", {}, text))),
      tables(example.before),
      example.settings.length > 0 && part("Settings", dataTable(typed, "Settings")),
      tables(example.after),
      example.fails && part("Fails with", h("p.fault.error", {}, example.fails)),
    ),
    details.split("\n\n").map((paragraph) => paragraph && h("p", {}, withCode(paragraph))),
  );
}

/** Help marks what is typed with backticks. */
export const withCode = (words) =>
  words.split("`").map((piece, at) => (at % 2 ? h("code", {}, piece) : piece));
