// The key for a server that needs one. It is kept for this tab alone.

import { $ } from "./dom.js";

const STORED_AS = "inkseek key";

export function authorization() {
  const key = sessionStorage.getItem(STORED_AS);
  return key ? { authorization: `Bearer ${key}` } : {};
}

/** Resolves once the user has given another key. */
export function askForKey({ reason }) {
  keep(null);
  const refusals = { INVALID_KEY: "That is not one of this server's keys.", KEY_REVOKED: "That key has been revoked." };
  $("key-refusal").textContent = refusals[reason] ?? "";
  $("viewer").close();
  $("workspace").hidden = $("welcome").hidden = $("collection").hidden = true;
  $("count").textContent = "";
  $("unlock").hidden = false;
  $("key").focus();
  return new Promise((resolve) => {
    $("unlock").onsubmit = (event) => {
      event.preventDefault();
      keep($("key").value.trim());
      $("unlock").reset();
      $("unlock").hidden = true;
      resolve();
    };
  });
}

function keep(key) {
  key ? sessionStorage.setItem(STORED_AS, key) : sessionStorage.removeItem(STORED_AS);
  $("forget-key").hidden = !key;
}

keep(sessionStorage.getItem(STORED_AS));
$("forget-key").onclick = () => {
  keep(null);
  location.reload();
};
