/** A table of scraped records. */
import { externalLink, h } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {Record<string, unknown>} ScrapedRecord */
/** @typedef {{column: string, descending: boolean}} Sort */

const LONG_TEXT = 140;

/**
 * A value as it was collected: a number is not rounded or grouped, and a long text unfolds.
 * @param {unknown} value
 */
export function valueView(value) {
  if (value == null) return h("span", { class: "muted", title: "No value" }, "–");
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  const link = externalLink(text, text.replace(/^https?:\/\//i, ""));
  if (link instanceof HTMLAnchorElement) return Object.assign(link, { className: "address", title: text });
  if (text.length <= LONG_TEXT) return h("span", { class: text.length > 30 ? "sentence" : "word" }, text);
  const start = h("summary", {}, h("span", {}, `${text.slice(0, LONG_TEXT / 2)}…`));
  return h("details", { class: "sentence" }, start, text);
}

/**
 * With `onSort`, a click on a header sorts up, then down, then not at all.
 * @param {ScrapedRecord[]} records
 * @param {{sort?: Sort | null, onSort?: (sort: Sort | null) => void}} [options]
 */
export function recordsTable(records, { sort, onSort } = {}) {
  const columns = [...new Set(records.flatMap(Object.keys))];
  const numeric = columns.filter((name) => records.some((record) => typeof record[name] === "number"));
  const align = (/** @type {string} */ name) => numeric.includes(name) && "number";

  /** @param {string} column */
  function header(column) {
    if (!onSort) return h("th", { scope: "col", class: align(column) }, column);
    const current = sort?.column === column ? sort : null;
    const next = current?.descending ? null : { column, descending: current !== null };
    const arrow = current && icon(current.descending ? "down" : "up");
    const button = h("button", { "data-key": `sort ${column}`, onclick: () => onSort(next) }, column, arrow);
    const order = current && (current.descending ? "descending" : "ascending");
    return h("th", { scope: "col", class: align(column), "aria-sort": order }, button);
  }

  const rows = records.map((record) => {
    const values = new Map(Object.entries(record));
    const cells = columns.map((name) => h("td", { class: align(name) }, valueView(values.get(name))));
    return h("tr", {}, cells);
  });
  return table("Records", columns.map(header), rows);
}

/**
 * A table in a box that scrolls sideways, by keyboard too.
 * @param {string} label
 * @param {(string | HTMLElement)[]} headers
 * @param {HTMLElement[]} rows
 */
export function table(label, headers, rows) {
  const cells = headers.map((each) => (typeof each === "string" ? h("th", { scope: "col" }, each) : each));
  const content = h("table", {}, h("thead", {}, h("tr", {}, cells)), h("tbody", {}, rows));
  return h("div", { class: "table-box", role: "region", "aria-label": label, tabindex: 0 }, content);
}
