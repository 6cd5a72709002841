// Buttons, icons and the other small parts that every view uses.

import { h, svg } from "./dom.js";
import { sentence } from "./words.js";

const ICONS = {
  add: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  back: "M10 3L5 8l5 5",
  forth: "M6 3l5 5-5 5",
  open: "M4 6l4 4 4-4",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H6",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h4",
  run: "M4.5 2.8v10.4L13 8z",
  edit: "M2.5 13.5l.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7zM9.5 4L12 6.5",
  remove: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  more: "M3 8h.5M7.75 8h.5M12.5 8h.5",
  grip: "M6 4h.1M10 4h.1M6 8h.1M10 8h.1M6 12h.1M10 12h.1",
  colour: "M8 2s4.5 4.6 4.5 7.5a4.5 4.5 0 01-9 0C3.5 6.6 8 2 8 2z",
  star: "M8 2l1.8 3.9 4.2.5-3.1 2.9.8 4.2L8 11.4l-3.7 2.1.8-4.2L2 6.4l4.2-.5z",
  group: "M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3M6 6.5h4M6 9.5h4",
  invert: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11v11M8 5h4.5M8 8h5.5M8 11h4.5",
  power: "M8 2v6M4.8 4a5.2 5.2 0 106.4 0",
  link: "M3 3v4a3 3 0 003 3h7M10 7l3 3-3 3",
  swap: "M2.5 5.5h11L11 3M13.5 10.5h-11L5 13",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  picture: "M2.5 3h11v10h-11zM2.5 11l3.5-3.5 3 3L11 9l2.5 2.5M10.5 6h.1",
  key: "M2.5 4h2M7 4h6.5M2.5 8h2M7 8h6.5M2.5 12h2M7 12h6.5",
  help: "M5.7 5.7a2.3 2.3 0 113.5 2C8.4 8.2 8 8.6 8 9.7M8 12.7v.1",
};

export function icon(name) {
  const attributes = { class: `icon ${name}-icon`, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg({ tag: "svg", attributes, children: [{ tag: "path", attributes: { d: ICONS[name] } }] });
}

/** `look` is "primary", "quiet" or "danger". */
export function button(label, onclick, { look = "plain", symbol, ...properties } = {}) {
  const all = { type: "button", onclick, "data-key": label, ...properties };
  return h(`button.${look}`, all, symbol && icon(symbol), label);
}

export function iconButton(symbol, label, onclick, properties = {}) {
  const all = {
    type: "button",
    onclick,
    title: label,
    "aria-label": label,
    "data-key": symbol,
    ...properties,
  };
  return h("button.quiet.square", all, icon(symbol));
}

/** Shows its label too where there is room. */
export function toolButton(symbol, label, onclick, properties) {
  const made = iconButton(symbol, label, onclick, properties);
  made.append(h("span.caption", {}, label));
  return made;
}

export const tile = (glyph, colour) =>
  h("span.tile", { "aria-hidden": "true", style: { "--fill": colour } }, glyph);

export const badge = (status, words = status) => h("span.badge", { "data-status": status }, words);

/** `severity` is "error", "warning" or "note". */
export const notice = (severity, message, ...extras) =>
  h(`div.notice.${severity}`, {}, h("span", {}, sentence(message)), ...extras);

export const emptyState = (title, words, ...extras) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, words), ...extras);

export const spacer = () => h("span.spacer");
