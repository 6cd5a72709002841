// Builds elements. Strings become text nodes and no markup is ever parsed, so cell text stays text.

const SVG = "http://www.w3.org/2000/svg";

/** `h("button.primary", {onclick, "aria-label": "Save"}, "Save")`. Empty children are left out. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name in element) element[name] = value;
    else element.setAttribute(name, value);
  }
  return element;
}

/** An element for a shape of the server's drawings. */
export function svg({ tag, attributes = {}, children = [] }) {
  const element = document.createElementNS(SVG, tag);
  Object.entries(attributes).forEach((attribute) => element.setAttribute(...attribute));
  element.append(...children.map((child) => (typeof child === "string" ? child : svg(child))));
  return element;
}

/** Replaces a container's content. Focus and scrolling pass to the new elements with the same `data-key`. */
export function fill(container, ...children) {
  const keyed = (key) => container.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = [...container.querySelectorAll(".scroll[data-key]")].map((area) => [
    area.dataset.key,
    area.scrollLeft,
    area.scrollTop,
  ]);
  container.replaceChildren(...present(children));
  for (const [key, left, top] of scrolled) keyed(key)?.scrollTo(left, top);
  if (focused) keyed(focused)?.focus({ preventScroll: true });
}

/** Such as "Ctrl+s", whatever Caps Lock says. */
export function keyName({ key = "", ctrlKey, metaKey, altKey }) {
  return (ctrlKey || metaKey ? "Ctrl+" : altKey ? "Alt+" : "") + (key.length === 1 ? key.toLowerCase() : key);
}

/** Lets the arrow keys, Home and End move among the elements that match, and tells `moved` of it. */
export function arrowKeys(selector, moved = () => {}, [back, forth] = ["ArrowUp", "ArrowDown"]) {
  return (event) => {
    const items = [...event.currentTarget.querySelectorAll(selector)];
    const at = items.indexOf(event.target);
    const ends = event.target.matches("input") ? {} : { Home: 0, End: items.length - 1 };
    const next = items[{ [back]: at - 1, [forth]: at + 1, ...ends }[event.key]];
    if (at < 0 || !next || event.altKey) return;
    event.preventDefault();
    next.focus();
    moved(next, event);
  };
}

function present(children) {
  return children.flat(Infinity).filter((child) => child);
}
