/** Tries the editor's text on one page, and shows what it found. */
import { api, path } from "../lib/api.js";
import { actionButton } from "../lib/dialogs.js";
import { externalLink, field, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { loadInto } from "../lib/live.js";
import { recordsTable } from "../lib/records.js";
import { callout, errorState, prose } from "../lib/states.js";

/**
 * @typedef {object} Trial
 * @property {string} url
 * @property {string | null} error why the page could not be read
 * @property {number} total
 * @property {import("../lib/records.js").ScrapedRecord[]} records the first of them
 * @property {number} links
 * @property {string | null} next
 * @property {string[]} remarks
 */

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @param {() => Promise<string | null>} checkedText the editor's text, or null if it has mistakes
 */
export function trialPanel(name, signal, checkedText) {
  const url = h("input", { type: "url", placeholder: "The spider's first page" });
  const pageType = h("select", {});
  const pageTypeField = field("Kind of page", pageType);
  const result = h("div", { class: "stack", "aria-live": "polite" });
  pageTypeField.hidden = true;
  fill(
    result,
    h("p", { class: "muted" }, "See what your changes find before you save them. Nothing is stored."),
  );

  async function trial() {
    const yaml = await checkedText();
    if (yaml === null) return callout("bad", "Fix the mistakes first.");
    const json = { yaml, url: url.value || null, page: pageType.value || null };
    return trialView(await api(path`/api/spiders/${name}/trial`, { json, signal }));
  }

  const run = () => loadInto(result, trial, "Reading the page…");
  const button = actionButton([icon("play"), "Try it"], run, { type: "submit" });
  const onsubmit = (/** @type {Event} */ event) => event.preventDefault();
  const form = h(
    "form",
    { class: "trial-form", novalidate: true, onsubmit },
    field("Address", url),
    pageTypeField,
    button,
  );
  return {
    element: h("section", { class: "card stack" }, h("h2", {}, "Try it on one page"), form, result),

    /** @param {string[]} names */
    setPageTypes(names) {
      const options = names.map((value) => h("option", { selected: value === pageType.value }, value));
      fill(pageType, options.length > 1 && options);
      pageTypeField.hidden = options.length < 2;
    },
  };
}

/** @param {Trial} trial */
function trialView({ url, error, total, records, links, next, remarks }) {
  if (error) return errorState(`${url}: ${error}`, undefined, "That page could not be read");
  const found = [counted(total, "record"), links && counted(links, "link"), next && "a next page"].filter(
    Boolean,
  );
  return [
    h(
      "p",
      {},
      h("strong", {}, new Intl.ListFormat("en-GB").format(found.map(String))),
      " on ",
      externalLink(url),
    ),
    remarks.map((remark) => callout("warn", h("p", { class: "lines" }, prose(remark)))),
    records.length > 0 && recordsTable(records),
    total > records.length && h("small", {}, `These are the first ${records.length}.`),
  ];
}
