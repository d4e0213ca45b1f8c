/** A run's records: searched, sorted and paged by the server, and downloaded. */
import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { loadInto } from "../lib/live.js";
import { recordsTable } from "../lib/records.js";
import { setQuery } from "../lib/router.js";
import { emptyState } from "../lib/states.js";
import { isActive } from "../parts/health.js";
import { PAGE_SIZE, pageRange, pager } from "./pager.js";

/** @import {Report} from "../lib/types.js" */

const SEARCH_DELAY_MS = 300;
const LARGE = 100_000;
const FORMATS = { Excel: "xlsx", CSV: "csv", JSON: "json" };

/** @param {import("../screens/run.js").TabContext} context */
export function recordsTab({ element, address, query, signal }) {
  const view = {
    dataset: query.get("dataset") ?? "",
    q: query.get("q") ?? "",
    sort: query.get("sort") ?? "",
    page: Math.max(1, Math.trunc(Number(query.get("page"))) || 1),
  };
  const search = h("input", {
    type: "search",
    value: view.q,
    placeholder: "Search the records",
    "aria-label": "Search the records",
  });
  const datasets = h("select", { "aria-label": "Table", hidden: true });
  const downloads = h("div", { class: "actions", role: "group", "aria-label": "Download every record" });
  const body = h("div", { class: "stack" });
  let running = false;
  let shownCount = 0;
  let shownState = "";
  let timer = 0;

  /** @param {Partial<typeof view>} changes */
  function change(changes) {
    Object.assign(view, { page: 1 }, changes);
    setQuery({ ...view, page: view.page > 1 ? view.page : null });
    loadInto(body, load);
  }

  /** @returns {Promise<import("../lib/dom.js").Child>} */
  async function load() {
    const { page, ...filters } = view;
    const given = Object.entries({ ...filters, ...pageRange(page) }).filter(([, value]) => value);
    fill(downloads, downloadLinks(address, view.dataset));
    const {
      total,
      records,
      dataset,
      datasets: sizes,
    } = await api(`${address}/records?${new URLSearchParams(given)}`, { signal });
    const names = Object.keys(sizes);
    fill(
      datasets,
      names.map((name) => h("option", { value: name, selected: name === dataset }, name)),
    );
    datasets.hidden = names.length < 2;
    shownCount = records.length;
    downloads.hidden = !total && !view.q;
    if (!total && view.q) return emptyState("Nothing matches", `No record holds “${view.q}”.`);
    if (!total && running) return emptyState("No records yet", "They appear here as they are found.");
    if (!total) return emptyState("No records", "This run found none.");
    if (!records.length) {
      view.page = Math.ceil(total / PAGE_SIZE);
      return load();
    }
    const sort = view.sort
      ? { column: view.sort.replace(/^-/, ""), descending: view.sort.startsWith("-") }
      : null;
    return [
      recordsTable(records, {
        sort,
        onSort: (by) => change({ sort: by ? `${by.descending ? "-" : ""}${by.column}` : "" }),
      }),
      pager(page, total, (to) => change({ page: to })),
    ];
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || change({ q: search.value.trim() }), SEARCH_DELAY_MS);
  });
  datasets.addEventListener("change", () => change({ dataset: datasets.value, sort: "" }));
  fill(
    element,
    h("div", { class: "spread" }, h("div", { class: "actions search" }, datasets, search), downloads),
    body,
  );

  return (/** @type {Report} */ report) => {
    running = isActive(report);
    // While a run goes on, a full page is left alone: it is being read, and a large run is slow to list.
    const state = `${report.status} ${report.ended} ${report.stats.records}`;
    if (state === shownState || (running && shownState && (shownCount === PAGE_SIZE || body.ariaBusy)))
      return;
    const isSlow = !running && !shownState && report.stats.records > LARGE;
    shownState = state;
    loadInto(body, load, isSlow ? "A large run takes a while to open for the first time…" : undefined);
  };
}

/**
 * @param {string} address
 * @param {string} dataset
 */
function downloadLinks(address, dataset) {
  const query = dataset && `?${new URLSearchParams({ dataset })}`;
  return Object.entries(FORMATS).map(([label, suffix]) =>
    h(
      "a",
      { class: "button", href: `${address}/records.${suffix}${query}`, download: true, "data-key": suffix },
      icon("download"),
      label,
    ),
  );
}
