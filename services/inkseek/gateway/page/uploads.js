// Files that are chosen, dropped or pasted.

import { $ } from "./dom.js";

export function onUpload(receive) {
  function take(event, files) {
    if (!files.length) return;
    event.preventDefault();
    receive(files[0]);
  }

  const highlight = (on) => $("paper").classList.toggle("dropping", on);

  $("choose").onclick = () => $("file").click();
  $("file").onchange = (event) => {
    take(event, event.target.files);
    // Choosing the same file again must count as a change.
    event.target.value = "";
  };
  document.addEventListener("paste", (event) => take(event, event.clipboardData.files));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    take(event, event.dataTransfer.files);
  });
}
