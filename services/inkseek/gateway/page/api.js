// Every call to the server goes through `call`.

import { authorization } from "./key.js";
import { sentence } from "./wording.js";

async function call(path, body) {
  const headers = { "content-type": "application/json", ...authorization() };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(`/v1/collections${path}`, request).catch(() => {
    throw new Error("The server is not answering. Is “inkseek serve” still running?");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const { code, reason, message = `the server's answer (${response.status}) cannot be read` } = answer?.error ?? {};
  throw Object.assign(new Error(sentence(message)), { code, reason });
}

const segment = (name) => `/${encodeURIComponent(name)}`;

export async function listCollections(pageToken = "") {
  const page = await call(`?${new URLSearchParams({ pageToken })}`);
  return page.nextPageToken ? [...page.collections, ...(await listCollections(page.nextPageToken))] : page.collections;
}

export const search = (collection, request) => call(`${segment(collection)}:search`, request);
export const recognize = (collection, request) => call(`${segment(collection)}:recognize`, request);
export const listItems = (collection, request) => call(`${segment(collection)}/items:list`, request);
export const createItem = (collection, request) => call(`${segment(collection)}/items`, request);
export const getImage = (collection, id) => call(`${segment(collection)}/images${segment(id)}`);
export const traceItem = (collection, id) => call(`${segment(collection)}/tracings${segment(id)}`);
