// What the grid can list. A listing has a `title`, and `fetch(pageToken)` gives {items, nextPageToken}.

import { listItems, search } from "./api.js";

const pageSize = 30;

export function everything(collection) {
  return { title: "In this collection", fetch: (pageToken) => listItems(collection.name, { pageSize, pageToken }) };
}

export function labelled(collection, label) {
  const filter = { field: "label", equals: label };
  return {
    title: `Every occurrence of ${label}`,
    detailed: true,
    fetch: (pageToken) => listItems(collection.name, { filter, pageSize, pageToken }),
  };
}

export function matches(collection, request) {
  return {
    title: "Best matches",
    async fetch(pageToken) {
      const page = await search(collection.name, { ...request, pageSize, pageToken });
      return { ...page, items: page.hits };
    },
  };
}
