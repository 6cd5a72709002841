// Making, switching and removing links.

import { linkTo } from "../editor/completions.js";
import { button, iconButton, spacer } from "../kit/controls.js";
import { choose, menu } from "../kit/dialogs.js";
import { h, svg } from "../kit/dom.js";
import { drag } from "../kit/drag.js";
import { tell } from "../kit/toast.js";
import { fold } from "../kit/words.js";
import { edit, openPane, state, steps } from "../store.js";

const OUTCOMES = { success: "On success", failed: "On failure", empty: "When it gives no rows" };

const secondInputs = (step) =>
  state.catalogue.actions
    .find(({ name }) => fold(name) === fold(step.action))
    ?.settings.filter(({ kind }) => kind.startsWith("link")) ?? [];

/** Asks what the link from one step to another should carry. */
function connect(from, to, anchor) {
  const [source, target] = [steps()[from], steps()[to]];
  if (to < from)
    return tell(`Rows flow down the sheet. Move ${target.name} below ${source.name}, then link them.`, {
      failed: true,
    });
  const add = (link, more) => () => edit({ type: "AddLink", step: to, link, ...more });
  const fed = state.chain.links.some((link) => link.target === to && link.carries_rows && !link.off);
  const exits = source.routes ? source.exits : ["", ...source.exits];
  const rowsOf = (exit) => (exit ? `Rows of the ${exit} exit` : "Rows");
  const options = [
    ...exits.flatMap((exit) => [
      {
        label: rowsOf(exit),
        hint: fed ? "in place of its input" : "",
        value: add(linkTo(source, exit), { replace: true }),
      },
      fed && {
        label: `${rowsOf(exit)}, appended`,
        hint: "as well as its input",
        value: add(linkTo(source, exit)),
      },
    ]),
    ...secondInputs(target).flatMap(({ name }) =>
      exits
        .filter((exit) => exit !== "error")
        .map((exit) => ({
          label: `${rowsOf(exit)} as “${name}”`,
          hint: "second input",
          value: add(linkTo(source, exit), { setting: name }),
        })),
    ),
    ...Object.entries(OUTCOMES).map(([outcome, label]) => ({ label, value: add(linkTo(source, outcome)) })),
    to === from + 1 &&
      !target.when && { label: "Always", value: () => edit({ type: "SetStep", step: to, when: "always" }) },
  ];
  return menu(`${source.name} → ${target.name}`, options, anchor);
}

export function dragLink(event, card) {
  const from = Number(card.dataset.step);
  const drawing = card.ownerSVGElement;
  const inDrawing = ({ x, y }) => new DOMPoint(x, y).matrixTransform(drawing.getScreenCTM().inverse());
  const start = inDrawing(event);
  const band = svg({ tag: "path", attributes: { class: "band" } });
  drag(event, {
    label: `Link ${steps()[from].name} to…`,
    aim(under, pointer) {
      const { x, y } = inDrawing(pointer);
      drawing.appendChild(band).setAttribute("d", `M${start.x} ${start.y}L${x} ${y}`);
      const element = under.closest(".card[data-step]");
      return element && element !== card ? { element, mark: "drop-on" } : undefined;
    },
    drop: ({ element }) => connect(from, Number(element.dataset.step), element),
    end: () => band.remove(),
  });
}

/** For the one selected step. */
export function stepLinkButtons(at) {
  async function linkToAnother({ currentTarget }) {
    const below = steps()
      .map(({ name }, value) => ({ label: name, value }))
      .slice(at + 1);
    const to = await choose("Link to", below, currentTarget, { searchable: true });
    if (to !== undefined) connect(at, to, currentTarget);
  }
  const swaps = secondInputs(steps()[at]).filter(({ kind }) => kind === "link").length === 1;
  return [
    at < steps().length - 1 && button("Link to…", linkToAnother, { symbol: "link" }),
    swaps && button("Swap sides", () => edit({ type: "SwapSides", step: at }), { symbol: "swap" }),
  ];
}

const changeLink = (type, { target, text, setting }, more) =>
  edit({ type, step: target, link: text, setting: setting || null, ...more });

export const removeLink = (link) => changeLink("RemoveLink", link);

export function linkButtons(link) {
  const name = (at) => steps()[at]?.name ?? "Input";
  const title = h("strong.ellipsis", {}, `${name(link.source)} → ${name(link.target)}`);
  if (link.in_formula)
    return [title, spacer(), button("Edit the formula", () => openPane("edit", [link.target]))];
  return [
    title,
    spacer(),
    link.carries_rows &&
      button(link.off ? "Switch on" : "Switch off", () => changeLink("SwitchLink", link, { on: link.off }), {
        symbol: "power",
      }),
    iconButton("remove", "Remove link", () => removeLink(link)),
  ];
}
