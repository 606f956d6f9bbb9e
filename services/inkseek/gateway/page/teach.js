// Adding the query's picture to the collection, as an example of a label.

import { createItem } from "./api.js";
import { $ } from "./dom.js";
import { asImage } from "./strokes.js";

/** Offer the form if the query's picture is not an item already. */
export function offerToTeach(collection, { picture, strokes }, onAdded) {
  $("teach").hidden = !picture || Boolean(picture.itemId) || collection.kind === "KIND_PHOTOS";
  $("teach").onsubmit = async (event) => {
    event.preventDefault();
    const label = $("teach-label").value.trim();
    $("teach-status").textContent = "Adding…";
    try {
      await createItem(collection.name, { label, image: picture.image ?? asImage(strokes) });
      $("teach-status").textContent = `Added as an example of “${label}”.`;
      $("teach-label").value = "";
      onAdded();
    } catch (error) {
      $("teach-status").textContent = error.message;
    }
  };
}

export function forgetLesson() {
  $("teach-status").textContent = "";
}
