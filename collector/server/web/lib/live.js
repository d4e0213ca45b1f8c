/** Keeps a screen up to date, and loads its parts. */
import { ApiError } from "./api.js";
import { fill } from "./dom.js";
import { reload } from "./router.js";
import { errorState, loadingState } from "./states.js";

const BUSY_MS = 1000;
const IDLE_MS = 5000;

/**
 * Load data, and again until the user leaves. `render` is called whenever the data differs.
 * @template Data
 * @param {AbortSignal} signal
 * @param {{load: () => Promise<Data>, render: (data: Data) => void, isBusy: (data: Data) => boolean}} source
 * @returns {Promise<() => Promise<void>>} once the first data is shown: a function that updates at once
 */
export async function keepFresh(signal, { load, render, isBusy }) {
  let shown = "";
  let timer = 0;
  let latest = 0;

  async function update() {
    const mine = ++latest;
    const data = await load();
    if (mine !== latest || signal.aborted) return;
    const text = JSON.stringify(data);
    if (text !== shown) render(data);
    shown = text;
    schedule(isBusy(data) ? BUSY_MS : IDLE_MS);
  }

  /** @param {number} delay */
  function schedule(delay) {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(refresh, delay);
  }

  async function refresh() {
    if (document.hidden) return;
    await update().catch((error) => {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 401 || error.status === 404) reload();
      else schedule(IDLE_MS);
    });
  }

  await update();
  signal.addEventListener("abort", () => clearTimeout(timer));
  window.addEventListener("reconnected", refresh, { signal });
  document.addEventListener("visibilitychange", refresh, { signal });
  return refresh;
}

/** @type {WeakMap<Element, object>} */
const latestLoads = new WeakMap();

/**
 * Fill an element with what `load` makes, or with its error. Of loads that overlap, the last one wins.
 * What the element holds meanwhile is dimmed, unless there is a `waitText` to show in its place.
 * @param {HTMLElement} element
 * @param {() => Promise<import("./dom.js").Child>} load
 * @param {string} [waitText]
 */
export async function loadInto(element, load, waitText) {
  const mine = {};
  latestLoads.set(element, mine);
  if (waitText || !element.hasChildNodes()) fill(element, loadingState(waitText));
  else element.ariaBusy = "true";
  const content = await load().catch((error) => errorState(error, () => loadInto(element, load, waitText)));
  if (latestLoads.get(element) !== mine) return;
  element.ariaBusy = null;
  fill(element, content);
}
