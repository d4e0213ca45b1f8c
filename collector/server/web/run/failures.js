/** The pages that failed, by kind, each with its cause. */
import { api } from "../lib/api.js";
import { externalLink, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { loadInto } from "../lib/live.js";
import { table } from "../lib/records.js";
import { emptyState, prose } from "../lib/states.js";
import { failureCount, isActive } from "../parts/health.js";
import { PAGE_SIZE, pageRange, pager } from "./pager.js";

/** @typedef {{url: string, error: string, found_on: string | null}} Failure */

const RETRY = "This often passes, so retry the failed pages later.";

/** @type {Record<string, [title: string, advice: string]>} */
const KINDS = {
  http_status: [
    "The site answered with an error",
    "A page that is gone stays gone. For other errors, retry later.",
  ],
  timeout: ["The site took too long", RETRY],
  connection: ["The site could not be reached", RETRY],
  host_down: [
    "The site had stopped answering",
    "These pages were not asked for. Retry them when it is back.",
  ],
  tls: ["No secure connection", "The site's certificate could not be trusted."],
  redirects: ["Sent round in circles", "The site kept redirecting, or redirected to nowhere."],
  too_large: ["Too large", "The limit can be raised in the editor."],
  robots: ["Not allowed by the site", "Its robots.txt keeps spiders from these pages, or could not be read."],
  blocked_address: [
    "A private address",
    "Links into a private network are not followed unless the spider names it.",
  ],
  not_cached: ["Not stored", "The run was offline, and these pages had never been fetched."],
  parse: ["Could not be read", "These pages are not in the format that the spider expects."],
  required: [
    "A required value was missing",
    "Those rows were left out. The other rows of each page were kept.",
  ],
  rejected: ["Not the page that was wanted", "The spider's own check turned these pages down."],
  processor: ["A processor failed", "The other results of each page were kept."],
  crash: ["Reading broke off", "It crashed, or took too long."],
  file: ["A file problem", "A file on this computer could not be read or written."],
  browser: ["The page did not load in the browser", "Something that the spider waits for never came."],
};

/** @param {import("../screens/run.js").TabContext} context */
export function failuresTab({ element, address, signal }) {
  let shown = "";

  /**
   * @param {string} kind
   * @param {number} count
   */
  function section(kind, count) {
    const [title, advice] = KINDS[kind] ?? [kind, ""];
    const body = h("div", { class: "stack" });
    /** @param {number} page */
    function showPage(page) {
      loadInto(body, async () => {
        const query = new URLSearchParams({ kind, ...pageRange(page) });
        const failures = await api(`${address}/failures?${query}`, { signal });
        return [
          table(title, ["Page", "Cause"], failures.map(row)),
          count > PAGE_SIZE && pager(page, count, showPage),
        ];
      });
    }
    showPage(1);
    const heading = h(
      "div",
      {},
      h("h2", {}, title),
      h("p", { class: "muted" }, `${counted(count, "page")}. ${advice}`),
    );
    return h("section", { class: "stack close" }, heading, body);
  }

  return (/** @type {import("../lib/types.js").Report} */ report) => {
    const kinds = Object.entries(report.failure_kinds ?? {});
    const state = JSON.stringify([report.status, kinds, failureCount(report)]);
    if (state === shown) return;
    shown = state;
    if (!failureCount(report)) {
      fill(
        element,
        emptyState("No failures", isActive(report) ? "No page has failed so far." : "No page failed."),
      );
    } else if (kinds.length) {
      fill(
        element,
        kinds.map(([kind, count]) => section(kind, count)),
      );
    } else {
      fill(
        element,
        emptyState(
          `${counted(failureCount(report), "page")} failed so far`,
          "They are listed here when the run ends.",
        ),
      );
    }
  };
}

/** @param {Failure} failure */
function row({ url, error, found_on }) {
  const source = found_on && h("div", {}, h("small", {}, "Linked from ", externalLink(found_on)));
  return h("tr", { class: "failure" }, h("td", {}, externalLink(url), source), h("td", {}, prose(error)));
}
