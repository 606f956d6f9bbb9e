// Ranked labels, with their variants.

import { $, bar, element, keyed, refill } from "./dom.js";
import { thumbnail } from "./results.js";
import { counted, percent } from "./wording.js";

/**
 * Show a RecognizeResponse, an Error, or nothing. Gives the verdict as a sentence.
 * `actions` has `open(items, index)` and `listLabel(label)`.
 */
export function showRecognition(answer, actions) {
  const candidates = answer?.candidates ?? [];
  const [verdict, doubt] = answer ? judged(answer) : ["", ""];
  $("recognition").hidden = !answer;
  $("recognition").classList.toggle("unknown", Boolean(answer?.unknown));
  $("verdict").textContent = verdict;
  $("doubt").textContent = doubt;
  refill($("candidates"), candidates.map((candidate) => row(candidate, actions)));
  $("teach-labels").replaceChildren(...candidates.map(({ label }) => element("option", { value: label })));
  return verdict && `${verdict}.`;
}

function judged(answer) {
  if (answer instanceof Error) return ["Cannot name this", answer.message];
  const chance = percent(answer.unknownProbability);
  if (answer.unknown) {
    const verdict = answer.unknownProbability < 0.5 ? "Perhaps not in this collection" : "Not in this collection";
    return [verdict, `${chance} likely. These are the nearest labels.`];
  }
  const { label, confidence } = answer.candidates[0];
  return [`${confidence < 0.5 ? "Perhaps" : "Probably"} ${label}`, `Chance that it is not in this collection: ${chance}`];
}

function row({ label, confidence, variants }, actions) {
  const listAll = element("button", { className: "link", onclick: () => actions.listLabel(label) }, "Every occurrence");
  listAll.setAttribute("aria-label", `Every occurrence of ${label}`);
  const summary = element(
    "div",
    { className: "summary" },
    element("h3", { dir: "auto" }, label),
    element("span", { className: "confidence" }, percent(confidence)),
    bar(confidence),
    keyed(`label ${label}`, listAll),
  );
  const figures = variants.map((variant) => figure(variant, actions));
  return element("li", {}, summary, element("div", { className: "variants" }, ...figures));
}

function figure({ number, size, examples }, actions) {
  const buttons = examples.map((example, index) => {
    const properties = { title: example.id, ariaLabel: example.id, onclick: () => actions.open(examples, index) };
    return keyed(`item ${example.id}`, element("button", { className: "tile", ...properties }, thumbnail(example)));
  });
  const caption = element("figcaption", {}, `Variant ${number} · ${counted(size, "item")}`);
  return element("figure", {}, element("div", {}, ...buttons), caption);
}
