// The grid of items.

import { $, element, keyed, refill, setText } from "./dom.js";
import { counted, metadataOf } from "./wording.js";

const MOTION = { duration: 260, easing: "ease-out" };
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** By item id. An item that stays keeps its tile, so it glides to its new place and is not loaded again. */
let tiles = new Map();

export function thumbnail(item) {
  return element("img", { src: item.thumbnailUrl, alt: "", loading: "lazy", draggable: false });
}

/** `open` is called with the position of an item. `detailed` captions say where each item occurs. */
export function showResults({ title, items, hasMore, detailed }, open) {
  const before = new Map([...tiles].map(([id, tile]) => [id, [tile.offsetLeft, tile.offsetTop]]));
  tiles = new Map(items.map((item, index) => [item.id, tileFor(item, detailed, () => open(index))]));
  refill($("results"), tiles.values());
  setText($("results-title"), title);
  $("more").hidden = !hasMore;
  $("no-results").hidden = items.length > 0;
  if (!prefersStillness.matches) glide(before);
}

export function clearResults() {
  showResults({ title: "Results", items: [] });
  $("no-results").hidden = true;
}

export function announce({ title, items }, verdict) {
  const first = items.length ? `, starting with ${items[0].label || items[0].id}` : "";
  setText($("results-status"), `${verdict} ${title}: ${counted(items.length, "item")}${first}.`.trim());
}

export function focusResult(index) {
  $("results").children[index]?.firstChild.focus();
}

function tileFor(item, detailed, onclick) {
  const tile = tiles.get(item.id) ?? element("li", {}, keyed(item.id, element("button", { className: "tile" })));
  const button = Object.assign(tile.firstChild, { title: item.id, onclick });
  const isLoaded = button.firstChild?.getAttribute("src") === item.thumbnailUrl;
  button.replaceChildren(isLoaded ? button.firstChild : thumbnail(item), ...captions(item, detailed));
  return tile;
}

function captions(item, detailed) {
  const variant = item.variant ? `variant ${item.variant}` : "";
  const places = metadataOf(item).map((pair) => pair.join(": "));
  const lines = detailed ? [item.id, ...places.slice(0, 3)] : [item.label || item.id, variant];
  return lines.filter(Boolean).map((line) => element("span", { dir: "auto" }, line));
}

function glide(before) {
  for (const [id, tile] of tiles) {
    const [left, top] = before.get(id) ?? [tile.offsetLeft, tile.offsetTop];
    const translate = [`${left - tile.offsetLeft}px ${top - tile.offsetTop}px`, "0 0"];
    tile.animate({ translate, opacity: [before.has(id) ? 1 : 0, 1] }, MOTION);
  }
}
