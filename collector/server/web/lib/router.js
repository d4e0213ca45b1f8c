/** Shows the screen that the address names. Addresses are fragments, `#/spiders/books?q=a`, so a reload keeps them. */
import { ApiError } from "./api.js";
import { connectionLost } from "./connection.js";
import { confirm } from "./dialogs.js";
import { byId, fill, h } from "./dom.js";
import { emptyState, errorState, loadingState } from "./states.js";

/**
 * What a screen's `show` is given. Until `show` returns the router says "Loading", and it shows what is thrown.
 * @typedef {object} Screen
 * @property {HTMLElement} root the screen's own element; the class `wide` gives it the whole window
 * @property {Record<string, string>} params the values of the route's `:names`
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the user leaves
 * @property {(title: string) => void} setTitle
 * @property {(hasUnsaved: () => boolean) => void} guard asks before leaving while this is true
 */

/** @typedef {Record<string, () => Promise<{show: (screen: Screen) => unknown}>>} Routes */

/** @type {Routes} */
let routes = {};
let leaving = new AbortController();
let shownAddress = "";
let hasUnsaved = () => false;

/** @param {Routes} table */
export function startRouter(table) {
  routes = table;
  window.addEventListener("hashchange", onAddressChange);
  window.addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
  reload();
}

/** @param {string} address such as `#/spiders/books` */
export function navigate(address) {
  if (address === location.hash) reload();
  else location.hash = address;
}

/**
 * Keep a screen's state in its address, without showing it anew. An empty value removes its name.
 * @param {Record<string, string | number | null>} values
 */
export function setQuery(values) {
  const { pathname, query } = currentAddress();
  for (const [name, value] of Object.entries(values)) {
    if (value === null || value === "") query.delete(name);
    else query.set(name, String(value));
  }
  shownAddress = `#${pathname}${query.size ? "?" : ""}${query}`;
  history.replaceState(null, "", shownAddress);
}

function currentAddress() {
  const [pathname, ...rest] = (location.hash.slice(1) || "/").split("?");
  return { pathname, query: new URLSearchParams(rest.join("?")) };
}

async function onAddressChange() {
  if (hasUnsaved()) {
    const wanted = location.hash;
    history.replaceState(null, "", shownAddress);
    const question = { title: "Leave without saving?", body: "Your changes will be lost." };
    if (!(await confirm({ ...question, action: "Leave", danger: true }))) return;
    history.replaceState(null, "", wanted || "#/");
  }
  const shown = reload();
  byId("screen").focus({ preventScroll: true });
  window.scrollTo(0, 0);
  await shown;
}

/** Show the current address's screen anew. */
export async function reload() {
  leaving.abort();
  leaving = new AbortController();
  hasUnsaved = () => false;
  shownAddress = location.hash;
  const { signal } = leaving;
  const { pathname, query } = currentAddress();
  const root = h("div", { class: "screen" });
  const loading = loadingState();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(byId("screen"), root, loading);
  try {
    const { load, params } = findRoute(pathname);
    const module = await load().catch(scriptNotLoaded);
    signal.throwIfAborted();
    await module.show({ root, params, query, signal, setTitle, guard });
  } catch (error) {
    if (!signal.aborted) showFailure(root, error, signal);
  }
  loading.remove();
}

/** @param {string} title */
function setTitle(title) {
  document.title = `${title} · Collector`;
}

/** @param {() => boolean} check */
function guard(check) {
  hasUnsaved = check;
}

/**
 * A browser remembers a failed import, so only loading the page again can mend it.
 * @param {unknown} error
 * @returns {never}
 */
function scriptNotLoaded(error) {
  if (!(error instanceof TypeError)) throw error;
  connectionLost();
  window.addEventListener("reconnected", () => location.reload(), { signal: leaving.signal });
  throw new Error("This page could not be loaded.");
}

/** @param {string} pathname */
function findRoute(pathname) {
  for (const [pattern, load] of Object.entries(routes)) {
    const match = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`).exec(pathname);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, text]) => [name, decodeURIComponent(text)]);
    return { load, params: Object.fromEntries(params) };
  }
  throw new ApiError(404, { msg: "There is nothing at this address." });
}

/**
 * @param {HTMLElement} root
 * @param {unknown} error
 * @param {AbortSignal} signal
 */
function showFailure(root, error, signal) {
  const status = error instanceof ApiError ? error.status : null;
  if (status === 0) window.addEventListener("reconnected", reload, { signal });
  if (error instanceof ApiError && status === 404) {
    setTitle("Not found");
    const home = h("a", { class: "button", href: "#/" }, "See all spiders");
    fill(root, emptyState("Not found", error.message, home));
  } else {
    fill(root, errorState(error, reload));
  }
}
