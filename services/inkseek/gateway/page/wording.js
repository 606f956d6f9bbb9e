// Values as people read them.

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Never claims certainty either way. */
export function percent(probability) {
  if (probability < 0.01) return "<1%";
  return probability > 0.99 ? ">99%" : `${Math.round(100 * probability)}%`;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");

/** An item's metadata as [name, text] pairs, by name. */
export function metadataOf(item) {
  return Object.entries(item.metadata ?? {})
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)])
    .sort(([a], [b]) => a.localeCompare(b));
}
