// A drawing that can be zoomed, dragged about, and kept as a picture.

import { iconButton } from "../kit/controls.js";
import { fill, h, svg } from "../kit/dom.js";
import { pictureMenu } from "./picture.js";

const [SMALLEST, LARGEST, NOTCH] = [0.2, 3, 1.25];
const LEGIBLE = 0.85;

/** `picture()` gives what `pictureMenu` needs. */
export function viewport(label, picture, ...moreButtons) {
  const area = h("div.scroll.paper", { role: "group", "aria-label": label });
  const level = h("button.quiet.level", {
    title: "Actual size",
    "aria-label": "Actual size",
    onclick: () => zoom(1),
  });
  let [drawing, scale, chosen] = [null, 1, false];
  const size = () => drawing.viewBox.baseVal;

  function resize(wanted) {
    scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
    Object.assign(drawing.style, {
      width: `${size().width * scale}px`,
      height: `${size().height * scale}px`,
    });
    level.textContent = `${Math.round(scale * 100)}%`;
  }

  /** The point under the pointer, or in the middle, stays where it is. */
  function zoom(wanted, pointer) {
    if (!drawing) return;
    const frame = area.getBoundingClientRect();
    const { x, y } = pointer ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
    const [before, old] = [drawing.getBoundingClientRect(), scale];
    chosen = true;
    resize(wanted);
    const after = drawing.getBoundingClientRect();
    area.scrollBy(after.x + ((x - before.x) * scale) / old - x, after.y + ((y - before.y) * scale) / old - y);
  }

  const fitWidth = () =>
    drawing &&
    !chosen &&
    area.offsetWidth &&
    resize(Math.min(1, Math.max(LEGIBLE, (area.offsetWidth - 16) / size().width)));
  const fitAll = () =>
    drawing &&
    zoom(Math.min(1.5, (area.clientWidth - 8) / size().width, (area.clientHeight - 56) / size().height));
  new ResizeObserver(fitWidth).observe(area);

  area.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(scale * NOTCH ** Math.max(-1, Math.min(1, -event.deltaY / 100)), event);
  });
  area.addEventListener("keydown", (event) => {
    if (!event.ctrlKey)
      ({ "+": () => zoom(scale * NOTCH), "-": () => zoom(scale / NOTCH), 0: fitAll })[event.key]?.();
  });
  area.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && area.dataset.held === "true")
      area.scrollBy(-event.movementX, -event.movementY);
  });
  area.addEventListener("pointerdown", (event) => {
    area.dataset.held =
      event.pointerType === "mouse" &&
      !event.target.closest(".card, .wire") &&
      event.offsetX < area.clientWidth;
  });
  for (const type of ["pointerup", "pointerleave"])
    area.addEventListener(type, () => delete area.dataset.held);

  const controls = h(
    "div.floating",
    {},
    iconButton("minus", "Zoom out", () => zoom(scale / NOTCH)),
    level,
    iconButton("add", "Zoom in", () => zoom(scale * NOTCH)),
    iconButton("fit", "Fit to the window", fitAll),
    iconButton("picture", "Picture", (event) => drawing && pictureMenu(picture(), event.currentTarget)),
    moreButtons,
  );

  function show(shape, prepare) {
    drawing = svg(shape);
    prepare(drawing);
    resize(scale);
    fill(area, drawing);
    fitWidth();
  }

  return { element: h("div.viewport", {}, area, controls), area, show };
}
