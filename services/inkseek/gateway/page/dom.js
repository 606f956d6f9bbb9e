// Building elements. Strings always become text nodes, so users' text is never read as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A picture of a number from 0 to 1 that is written beside it. */
export function bar(share) {
  const made = element("span", { className: "bar" });
  made.style.setProperty("--share", `${100 * Math.max(0, share)}%`);
  return made;
}

/** Unlike `disabled`, this lets a button keep the keyboard's focus. */
export function setAvailable(button, available) {
  button.setAttribute("aria-disabled", !available);
}

/** Rewriting the same text would make a screen reader repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Replace children, and give the focus back to the control with the same `data-key`. */
export function refill(parent, children) {
  const key = parent.contains(document.activeElement) ? document.activeElement.dataset.key : undefined;
  parent.replaceChildren(...children);
  const controls = [...parent.querySelectorAll("[data-key]")];
  controls.find((control) => control.dataset.key === key)?.focus({ preventScroll: true });
}

export function keyed(key, control) {
  control.dataset.key = key;
  return control;
}
