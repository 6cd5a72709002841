// Rows of data: a preview, a run's result or an example.

import { h } from "./dom.js";

/** A column has a `name`, and may have a `type`, a `profile` and be `numeric`. A blank is null. */
export function dataTable({ columns, rows }, label) {
  const align = (column) => (column.numeric ? "numeric" : null);
  const heading = (column) =>
    h(
      "th",
      { scope: "col", title: column.profile, className: align(column) },
      column.name,
      column.type && h("small", {}, column.type),
    );
  const cell = (value, at) =>
    h("td", { className: align(columns[at]), title: value?.length > 30 ? value : null }, value);
  const table = h(
    "table",
    { "aria-label": label },
    h("thead", {}, h("tr", {}, columns.map(heading))),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, row.map(cell))),
    ),
  );
  return h("div.data.scroll", { tabIndex: 0, "data-key": label }, table);
}
