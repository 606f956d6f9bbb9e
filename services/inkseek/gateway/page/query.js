// What the user is asking: a drawing or an example in its place, words, and the weight of shape.

import { $ } from "./dom.js";
import { decoded, readFile, urlOf } from "./images.js";
import { drawing } from "./pad.js";
import { asRequest, SIDE } from "./strokes.js";
import { onUpload } from "./uploads.js";

const TYPING_PAUSE = 250;
const LARGEST_FILE = 128 * 2 ** 20;

/** Fires "change", and "error" for a file that cannot be used. */
export const events = new EventTarget();

let collection = null;
/** An upload, {image, preview}, or an item, {itemId}. The drawing waits behind it. */
let example = null;
let imageKind;
let shapeWeight;
let typing;

const changed = () => events.dispatchEvent(new Event("change"));

/** The query as it stands. `picture` and `search` are fields of requests, or null if there is nothing to ask. */
export function current() {
  const strokes = example ? [] : drawing.strokes;
  const drawn = strokes.length ? { strokes: asRequest(strokes) } : null;
  const picture = example ? { image: example.image, itemId: example.itemId } : drawn;
  const canvas = drawn ? { width: SIDE, height: SIDE } : undefined;
  const text = collection.readsText ? $("words").value.trim() : "";
  const search = picture || text ? { ...picture, canvas, text, imageKind, shapeWeight } : null;
  return { strokes, preview: example?.preview, picture, search };
}

export function adaptTo(described) {
  if (described.name !== collection?.name) {
    shapeWeight = undefined;
    if (example?.itemId) showExample(null);
  }
  collection = described;
  $("words").hidden = !collection.readsText;
  $("shape").hidden = !collection.defaultShapeWeight;
  if (shapeWeight === undefined) $("shape-weight").value = collection.defaultShapeWeight;
  updateKindChoice();
}

export function findLike(item) {
  showExample({ itemId: item.id }, item.thumbnailUrl, `More like ${item.id}`);
  $("words").value = "";
  changed();
}

/** Show what the server took an upload for. */
export function showGuess(queryKind) {
  for (const radio of $("image-kind").elements) radio.checked = radio.value === queryKind;
}

function showExample(chosen, url, name) {
  example = chosen;
  imageKind = undefined;
  showGuess(undefined);
  for (const id of ["pad", "drawing-tools"]) $(id).hidden = example !== null;
  for (const id of ["example", "back-to-drawing"]) $(id).hidden = example === null;
  $("example-image").hidden = !url;
  if (url) $("example-image").src = url;
  $("example-name").textContent = name;
  updateKindChoice();
}

function updateKindChoice() {
  $("image-kind").hidden = example?.image === undefined || collection.kind === "KIND_GLYPHS";
}

onUpload(async (file) => {
  if ($("workspace").hidden) return;
  $("viewer").close();
  try {
    if (file.size > LARGEST_FILE) throw new Error(`“${file.name}” is too large: the limit is 128 MiB.`);
    const image = await readFile(file);
    const preview = await decoded(urlOf(image));
    showExample({ image, preview }, preview?.src, file.name);
    changed();
  } catch (error) {
    events.dispatchEvent(new ErrorEvent("error", { error }));
  }
});
drawing.addEventListener("change", changed);
$("back-to-drawing").onclick = () => {
  showExample(null);
  $("pad").focus();
  changed();
};
$("image-kind").onchange = (event) => {
  imageKind = event.target.value;
  changed();
};
$("words").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(changed, TYPING_PAUSE);
};
$("shape-weight").oninput = (event) => {
  shapeWeight = event.target.valueAsNumber;
  changed();
};
