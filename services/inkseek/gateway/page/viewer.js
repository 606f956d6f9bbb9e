// One item, with why it was found.

import { getImage, traceItem } from "./api.js";
import { $, bar, element, setAvailable } from "./dom.js";
import { decoded, urlOf } from "./images.js";
import { newestOnly } from "./newest.js";
import { paintOverlay } from "./overlay.js";
import { metadataOf } from "./wording.js";

const dialog = $("viewer");
const loadImage = newestOnly();
const loadTracing = newestOnly();

/** {collection, items, index, sketch, findLike(item), listLabel(label)} */
let view = null;
let tracing = null;

export function openViewer(chosen) {
  view = chosen;
  showItem(view.index);
  dialog.showModal();
}

function showItem(index) {
  const item = view.items[index];
  if (!item) return;
  view.index = index;
  setAvailable($("previous"), index > 0);
  setAvailable($("next"), index < view.items.length - 1);
  $("viewer-title").textContent = item.label || item.id;
  $("viewer-status").textContent = "";
  $("same-label").hidden = !item.label;
  $("explanation").hidden = view.collection.kind === "KIND_GLYPHS";
  const facts = [["Id", item.label && item.id], ["Variant", item.variant]].filter(([, value]) => value);
  $("facts").replaceChildren(...[...facts, ...metadataOf(item)].map(([name, value]) => entry(name, value)));
  showScores(item);
  showImage(item);
  tracing = null;
  explain();
}

function entry(name, ...value) {
  return element("div", {}, element("dt", { dir: "auto" }, name), element("dd", { dir: "auto" }, ...value));
}

function showScores({ signals, score }) {
  $("scores").hidden = !signals;
  if (!signals) return;
  const names = view.collection.representations.filter((name) => name in signals);
  const scores = [...names.map((name) => [name, signals[name]]), ...(names.length > 1 ? [["combined", score]] : [])];
  const rows = scores.map(([name, value]) => entry(name, bar(value), value.toFixed(2)));
  $("signals").replaceChildren(...rows);
}

/** The thumbnail shows at once, and stays if the browser cannot read the original. */
function showImage(item) {
  Object.assign($("viewer-image"), { src: item.thumbnailUrl, alt: item.label || item.id });
  load(loadImage, async (isStale) => {
    const { data, original } = await getImage(view.collection.name, item.id);
    const image = original && (await decoded(urlOf(data)));
    if (image && !isStale()) $("viewer-image").src = image.src;
  });
}

function explain() {
  const isOn = $("explain").checked && !$("explanation").hidden;
  const hasSketch = view.sketch.strokes.length > 0 || Boolean(view.sketch.image);
  $("legend").hidden = !isOn;
  $("fit-choice").hidden = $("legend-drawing").hidden = !(isOn && hasSketch);
  $("overlay").hidden = true;
  $("viewer-status").textContent = isOn && !tracing ? "Tracing contours…" : "";
  load(loadTracing, async (isStale) => {
    if (!isOn) return;
    const traced = tracing ?? (await trace(view.items[view.index]));
    if (isStale()) return;
    tracing = traced;
    paintOverlay($("overlay"), tracing, view.sketch, $("fit").checked);
    $("overlay").hidden = false;
    $("viewer-status").textContent = "";
  });
}

async function trace(item) {
  const traced = await traceItem(view.collection.name, item.id);
  const urls = [urlOf(traced.contours), urlOf(traced.salientRegion), item.thumbnailUrl];
  const [contours, salientRegion, thumbnail] = await Promise.all(urls.map(decoded));
  return { contours, salientRegion, thumbnail: thumbnail ?? contours };
}

function load(queue, job) {
  queue((isStale) =>
    job(isStale).catch((error) => {
      if (!isStale()) $("viewer-status").textContent = error.message;
    }),
  );
}

function leaveFor(action) {
  dialog.close();
  action(view.items[view.index]);
}

$("previous").onclick = () => showItem(view.index - 1);
$("next").onclick = () => showItem(view.index + 1);
$("close").onclick = () => dialog.close();
$("like").onclick = () => leaveFor(view.findLike);
$("same-label").onclick = () => leaveFor(({ label }) => view.listLabel(label));
$("explain").onchange = $("fit").onchange = explain;
dialog.onpointerdown = (event) => {
  if (event.target === dialog) dialog.close();
};
dialog.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey) showItem(view.index + step);
};
