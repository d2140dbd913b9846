// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

const KEY_ITEM = "ensemblist-api-key";

/** The key lasts as long as the browser's tab. */
export const apiKey = {
  get: () => sessionStorage.getItem(KEY_ITEM),
  set: (key) => sessionStorage.setItem(KEY_ITEM, key),
  forget: () => sessionStorage.removeItem(KEY_ITEM),
};

/** The JSON reply or, where it failed, an error with the service's message and the `status`. */
async function request(path, options = {}) {
  const headers = { ...options.headers };
  if (apiKey.get()) headers.authorization = `Bearer ${apiKey.get()}`;
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response.json();
  const { status } = response;
  const { error = `The service answered ${status}.` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status });
}

export const getJson = (path) => request(path);

export function post(path, body, type) {
  return request(path, { method: "POST", body, headers: { "content-type": type } });
}

const bodyOf = (row) => JSON.stringify({ rows: [row] });
export const postRow = (path, row) => post(path, bodyOf(row), "application/json");

export function curlLine(path, row) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(new URL(path, location).href)}`,
    apiKey.get() && '-H "Authorization: Bearer $ENSEMBLIST_API_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(bodyOf(row))}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

/** Runs `refresh` now, and then again while the tab is in view, until `element` leaves the page. */
export async function keepFresh(element, seconds, refresh) {
  do {
    await refresh();
    do await new Promise((wake) => setTimeout(wake, seconds * 1000));
    while (document.hidden);
  } while (element.isConnected);
}
