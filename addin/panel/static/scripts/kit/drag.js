// Dragging with a mouse, pen or finger. Escape gives it up.

import { h } from "./dom.js";

const SLACK = 5;
const SCROLL_ZONE = 28;

/**
 * Call on pointerdown. `aim(element, event)` gives the target under the pointer, if there is one, as
 * `{element, mark}`: the element has that class while aimed at. `drop` gets the last target.
 */
export function drag(start, { label, aim, drop, end }) {
  if (start.button !== 0) return;
  const listening = new AbortController();
  const on = (type, listener) =>
    addEventListener(type, listener, { signal: listening.signal, capture: true });
  const ghost = h("div.ghost", {}, label);
  let target;

  function retarget(next) {
    target?.element.classList.remove(target.mark);
    target = next;
    target?.element.classList.add(target.mark);
  }

  function stop() {
    listening.abort();
    retarget();
    ghost.remove();
    end?.();
  }

  on("pointermove", (event) => {
    if (!ghost.isConnected && Math.hypot(event.x - start.x, event.y - start.y) < SLACK) return;
    document.body.append(ghost);
    ghost.style.translate = `${event.x + 12}px ${event.y + 12}px`;
    const under = document.elementFromPoint(event.x, event.y) ?? document.body;
    scrollNearEdge(under.closest(".scroll"), event.y);
    retarget(aim(under, event));
  });
  on("pointerup", () => {
    const [dragged, landed] = [ghost.isConnected, target];
    stop();
    if (dragged) swallowClick();
    if (landed) drop(landed);
  });
  on("pointercancel", stop);
  on("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    stop();
  });
}

function scrollNearEdge(area, y) {
  if (!area) return;
  const { top, bottom } = area.getBoundingClientRect();
  area.scrollTop += 12 * ((y > bottom - SCROLL_ZONE) - (y < top + SCROLL_ZONE));
}

function swallowClick() {
  const swallow = (event) => event.stopPropagation();
  addEventListener("click", swallow, true);
  setTimeout(() => removeEventListener("click", swallow, true));
}
