// What the chain calls, reads and writes, and what calls it.

import { spacer } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { complain, tell } from "../kit/toast.js";
import { post } from "../server.js";
import { openChain, sketch, state } from "../store.js";
import { viewport } from "./viewport.js";

export function treeView(root) {
  const everything = h("input", { type: "checkbox", onchange: load });
  let drawing, shown;
  const { element, area, show } = viewport("Call tree", () => ({
    kind: "Call tree",
    name: "Call tree",
    shapes: [drawing],
  }));
  const hint = h("span.help.ellipsis", {}, "Select a chain to open it.");
  root.append(h("div.toolbar", {}, h("label.choice", {}, everything, "All chains"), spacer(), hint), element);

  async function load() {
    const [chain, all] = [state.chain, everything.checked];
    const answer = await post("tree", { ...sketch(), all }).catch(complain);
    if (!answer || chain !== state.chain || all !== everything.checked) return;
    drawing = answer.drawing;
    show(drawing, (made) =>
      made
        .querySelectorAll("[data-chain]")
        .forEach((box) => Object.assign(box, { role: "button", tabIndex: 0 })),
    );
  }

  function open(event) {
    const name = event.target.closest("[data-chain]")?.dataset.chain;
    if (!name || !state.book.chains.includes(name)) return;
    if (state.edits.length) tell("Save or cancel your edits before opening another chain.");
    else openChain(name);
  }

  area.addEventListener("click", open);
  area.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
  return () => {
    if (state.chain !== shown) load();
    shown = state.chain;
  };
}
