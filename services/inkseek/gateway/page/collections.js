// The picker, kept current while folders are indexed.

import { listCollections } from "./api.js";
import { $, element, setText } from "./dom.js";
import { askForKey } from "./key.js";
import { counted } from "./wording.js";

const POLL_INTERVAL = 1500;
const NOUNS = { KIND_PHOTOS: "photo", KIND_SKETCHES: "drawing", KIND_GLYPHS: "glyph" };

/** Calls `onChange` when the chosen collection is another or has changed, and again until it returns true. */
export function watchCollections(onChange) {
  let collections = [];
  let wanted = new URLSearchParams(location.search).get("collection");
  let reported;

  function show() {
    wanted ||= collections[0]?.name;
    const chosen = collections.find(({ name }) => name === wanted);
    showPicker(collections, chosen);
    $("workspace").hidden = !chosen;
    $("welcome").hidden = Boolean(chosen);
    setText($("count"), chosen ? counted(chosen.itemCount, NOUNS[chosen.kind]) : "");
    document.title = chosen ? `${chosen.name} · inkseek` : "inkseek";
    if (!chosen) showWelcome(wanted);
    const state = JSON.stringify(chosen);
    if (state !== reported && (!chosen || onChange(chosen))) reported = state;
  }

  async function poll() {
    let pause = POLL_INTERVAL;
    try {
      if (document.hidden && reported) return;
      collections = await listCollections();
      setText($("offline"), "");
      show();
    } catch (error) {
      // Once the server answers again, whatever failed meanwhile is repeated.
      reported = undefined;
      const needsKey = error.code === "UNAUTHENTICATED";
      setText($("offline"), needsKey ? "" : error.message);
      if (needsKey) {
        await askForKey(error);
        pause = 0;
      }
    } finally {
      setTimeout(poll, pause);
    }
  }

  $("collection").onchange = (event) => {
    wanted = event.target.value;
    history.replaceState(null, "", `?${new URLSearchParams({ collection: wanted })}`);
    show();
  };
  poll();
}

function showPicker(collections, chosen) {
  const picker = $("collection");
  const options = collections.map(({ name }) => element("option", { value: name }, name));
  if (!chosen) options.unshift(element("option", { value: "", disabled: true }, "Choose a collection"));
  // Touching the options would close an open picker.
  const values = (list) => JSON.stringify([...list].map((option) => option.value));
  if (values(options) !== values(picker.options)) {
    picker.replaceChildren(...options);
    picker.value = chosen?.name ?? "";
  }
  picker.hidden = collections.length === 0;
}

function showWelcome(wanted) {
  setText($("welcome-title"), wanted ? `There is no collection named “${wanted}”` : "There are no collections yet");
  // The name comes from the address, and must be harmless in a shell.
  const name = /^\w[\w.-]*$/.test(wanted ?? "") ? wanted : "photos";
  setText($("welcome-command"), `inkseek index FOLDER -c ${name}`);
}
