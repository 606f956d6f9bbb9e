// Asks the server again whenever the query or the collection changes, and shows the newest answer.

import { recognize } from "./api.js";
import { watchCollections } from "./collections.js";
import { $ } from "./dom.js";
import { everything, labelled, matches } from "./listings.js";
import { newestOnly } from "./newest.js";
import * as query from "./query.js";
import { showRecognition } from "./recognition.js";
import { announce, clearResults, focusResult, showResults } from "./results.js";
import { forgetLesson, offerToTeach } from "./teach.js";
import { openViewer } from "./viewer.js";

const inTurn = newestOnly((busy) => $("answers").setAttribute("aria-busy", busy));

let collection = null;
/** The label whose every item is listed in place of the matches, if any. */
let label = null;
/** The listing on the screen, with its `items` so far. Null while it is out of date. */
let shown = null;

function refresh({ quietly = false } = {}) {
  const asked = { ...query.current(), collection };
  const names = collection.kind !== "KIND_PHOTOS";
  const listing = listingFor(asked.search, names ? $("grouping").value : undefined);
  const picture = names && label === null ? asked.picture : null;
  $("grouping").hidden = !names || !asked.search || label !== null;
  $("leave-label").hidden = label === null;
  offerToTeach(collection, asked, refresh);
  if (!quietly) shown = null;
  ask(async (isStale) => {
    const page = await listing.fetch("");
    if (isStale()) return;
    const named = picture && (await recognize(asked.collection.name, picture).catch((error) => error));
    if (isStale()) return;
    if (page.queryKind) query.showGuess(page.queryKind);
    const open = opener(asked, page.queryKind);
    const verdict = showRecognition(named, { open, listLabel });
    show({ ...listing, ...page, open });
    if (!quietly) announce(shown, verdict);
  });
}

function listingFor(search, groupBy) {
  if (label !== null) return labelled(collection, label);
  return search ? matches(collection, { ...search, groupBy }) : everything(collection);
}

function show(listing) {
  shown = listing;
  $("error").textContent = "";
  showResults({ ...listing, hasMore: Boolean(listing.nextPageToken) }, (index) => listing.open(listing.items, index));
}

function showMore() {
  const listing = shown;
  if (!listing) return;
  ask(async (isStale) => {
    const { items, nextPageToken } = await listing.fetch(listing.nextPageToken);
    if (isStale()) return;
    // A write between two pages can move an item from one to the next.
    const fresh = items.filter(({ id }) => !listing.items.some((item) => item.id === id));
    show({ ...listing, items: [...listing.items, ...fresh], nextPageToken, isExtended: true });
    focusResult(listing.items.length);
  });
}

function ask(job) {
  inTurn((isStale) =>
    job(isStale).catch((error) => {
      if (isStale()) return;
      showError(error);
      // What is on the screen would pass for the answer to the query that failed.
      if (!shown) {
        clearResults();
        showRecognition(null);
      }
    }),
  );
}

function showError(error) {
  $("error").textContent = error.message;
}

function opener({ collection, strokes, preview }, queryKind) {
  const sketch = { strokes, image: queryKind === "KIND_SKETCHES" ? preview : null };
  return (items, index) => openViewer({ collection, items, index, sketch, findLike, listLabel });
}

function findLike(item) {
  query.findLike(item);
  startFromTop();
}

function listLabel(chosen) {
  label = chosen;
  refresh();
  startFromTop();
}

function startFromTop() {
  $("results-title").focus({ preventScroll: true });
  $(label === null ? "workspace" : "answers").scrollIntoView();
}

query.events.addEventListener("change", () => {
  label = null;
  forgetLesson();
  refresh();
});
query.events.addEventListener("error", ({ error }) => showError(error));
$("grouping").onchange = () => refresh();
$("leave-label").onclick = () => listLabel(null);
$("more").onclick = showMore;

watchCollections((described) => {
  const isAnother = described.name !== collection?.name;
  collection = described;
  query.adaptTo(collection);
  $("answers").dataset.kind = $("viewer").dataset.kind = collection.kind;
  if (isAnother) label = null;
  // New items join the results once that would neither overtake a request nor disturb a reader.
  else if ($("answers").ariaBusy === "true" || shown?.isExtended || $("viewer").open) return false;
  refresh({ quietly: !isAnother });
  return true;
});
