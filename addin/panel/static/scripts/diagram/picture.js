// Turns drawings into a PNG, to download or to place on ETL Tree. The browser paints it, with the user's fonts.

import { menu } from "../kit/dialogs.js";
import { h, svg } from "../kit/dom.js";
import { tell } from "../kit/toast.js";
import { post } from "../server.js";
import { inTurn, refresh } from "../store.js";

// Browsers refuse a larger canvas.
const [LONGEST_SIDE, MOST_PIXELS] = [16_000, 16_000_000];

async function paint(shapes, sharpness) {
  const images = await Promise.all(shapes.map(toImage));
  const width = Math.max(...images.map((image) => image.width));
  const height = images.reduce((sum, image) => sum + image.height, 0);
  const scale = Math.min(
    sharpness,
    LONGEST_SIDE / Math.max(width, height),
    Math.sqrt(MOST_PIXELS / (width * height)),
  );
  const canvas = h("canvas", { width: width * scale, height: height * scale });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(scale, scale);
  for (const image of images) {
    pen.drawImage(image, (width - image.width) / 2, 0);
    pen.translate(0, image.height);
  }
  return canvas.toDataURL("image/png");
}

async function toImage(shape) {
  const image = new Image();
  image.src = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(svg(shape))], { type: "image/svg+xml" }),
  );
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/** The `shapes` are stacked. The sheet holds one picture of each `kind`. */
export function pictureMenu({ kind, name, shapes }, anchor) {
  const download = async () => h("a", { href: await paint(shapes, 2), download: `${name}.png` }).click();
  async function place() {
    const { summary, notes } = await post("picture", { kind, png: (await paint(shapes, 1)).split(",")[1] });
    tell(summary, { notes });
    refresh();
  }
  const options = [
    { label: "Save as a picture", hint: "PNG", value: () => inTurn(download) },
    { label: "Place on ETL Tree", value: () => inTurn(place) },
  ];
  menu("Picture", options, anchor);
}
