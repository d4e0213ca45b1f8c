/** Asks the server how to mend a spider after a site has changed, and applies that if the user agrees. */
import { api, path } from "../lib/api.js";
import { actionButton, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { loadInto } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { prose } from "../lib/states.js";
import { startRun } from "../parts/health.js";

/**
 * @typedef {object} Proposal
 * @property {number} baseline
 * @property {number} pages
 * @property {{place: string, given_back: number, known: number, unit: string}[]} changes
 * @property {{place: string, reason: string}[]} unmended
 * @property {string} diff
 * @property {string} yaml the mended spider
 * @property {string} etag of the file that it was made from
 */

/** @type {Record<string, string>} */
const LINE_TONES = { "+": "good", "-": "bad" };

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function repairPanel(name, signal) {
  const element = h("div", { "aria-live": "polite" });
  const propose = async () =>
    proposalView(name, await api(path`/api/spiders/${name}/repair`, { json: {}, signal }));
  const onclick = () => loadInto(element, propose, "Looking on the site for the values that it had before…");
  fill(
    element,
    h("button", { class: "primary", "data-key": "repair", onclick }, icon("search"), "Look for a fix"),
  );
  return element;
}

/**
 * "fields.price" as the user knows it.
 * @param {string} place
 */
function subject(place) {
  const field = /(?:^|\.)fields\.(.+)/.exec(place)?.[1];
  if (field) return field;
  if (/(^|\.)each$/.test(place)) return "The rows";
  if (/(^|\.)pagination/.test(place)) return "The next page";
  return /(^|\.)follow/.test(place) ? "The links" : "The pages";
}

/**
 * @param {string} name
 * @param {Proposal} proposal
 */
function proposalView(name, { baseline, pages, changes, unmended, diff, yaml, etag }) {
  async function accept() {
    await api(path`/api/spiders/${name}`, { method: "PUT", yaml, headers: { "If-Match": etag } });
    toast("The fix is saved.");
    navigate(await startRun(name));
  }

  /** @type {(place: string, text: string) => HTMLElement} */
  const item = (place, text) => h("li", {}, h("strong", {}, `${subject(place)}: `), prose(text));
  const items = [
    changes.map(({ place, given_back, known, unit }) =>
      item(
        place,
        given_back
          ? `gets back ${number(given_back)} of ${counted(known, `known ${unit}`)}.`
          : "found at new addresses.",
      ),
    ),
    unmended.map(({ place, reason }) => item(place, `no fix was found. ${reason}`)),
  ];
  const lines = diff
    .split("\n")
    .slice(2)
    .filter((line) => !line.startsWith("@@"));
  const title = changes.length
    ? "A fix was found"
    : unmended.length
      ? "No fix was found"
      : "The spider still fits the site";
  return h(
    "div",
    { class: "card stack close proposal" },
    h("h3", {}, title),
    h("p", { class: "muted" }, `${counted(pages, "page")} of the site, compared with run ${baseline}.`),
    h("ul", {}, items),
    changes.length > 0 &&
      h(
        "pre",
        { class: "diff", tabindex: 0 },
        lines.map((line) => h("div", { class: LINE_TONES[line[0]] }, line)),
      ),
    h(
      "div",
      { class: "actions" },
      changes.length > 0 &&
        actionButton([icon("check"), "Accept and run again"], accept, { class: "primary" }),
      h("a", { class: "button", href: path`#/pick?spider=${name}` }, "Open in the picker"),
    ),
  );
}
