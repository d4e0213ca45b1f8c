/** What the user should know of a run before its records: progress, or what is wrong and why. */
import { externalLink, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { callout, emptyState, prose } from "../lib/states.js";

/** @import {Report} from "../lib/types.js" */

// These two warnings are written for the command line. The verdict gives their facts, with buttons.
const SHRANK = /^This run shrank against .*?: (.*)\. The site may have changed/s;
const WITHHELD = /^This run is withheld/;

/** @param {Report} report */
export function otherWarnings(report) {
  return report.warnings.filter(({ message }) => !SHRANK.test(message) && !WITHHELD.test(message));
}

/**
 * @param {Report} report
 * @param {HTMLElement | null} repair
 */
export function verdict(report, repair) {
  /** @type {(tone: import("../lib/states.js").Tone, title: string, text: string) => HTMLElement} */
  const note = (tone, title, text) =>
    callout(tone, h("h2", {}, title), h("p", { class: "lines" }, prose(text)));
  if (report.status === "queued") {
    return note(
      "info",
      "Waiting for its turn",
      "It starts when other runs, or one on the same site, have ended.",
    );
  }
  if (report.status === "running") return progress(report);
  if (report.error) return note("bad", "This run could not finish", report.error);
  if (report.status === "interrupted") {
    return note(
      "neutral",
      "This run was stopped",
      "Nothing is lost. Resume it, and it goes on from where it was.",
    );
  }
  if (report.withheld || report.shrank || report.unmet.length) return shortfall(report, repair);
  if (report.status === "limited") {
    return note(
      "neutral",
      "It stopped at the spider's limit",
      "The site may have more. The limit is under `limits` in the editor.",
    );
  }
  return null;
}

/** @param {Report} report */
function progress({ stats, progress }) {
  const text = `${counted(stats.successful_pages, "page")} read. More may turn up on the way. You can close this page.`;
  const bar = h("progress", { value: progress || null, max: 1, "aria-label": "Progress" });
  return callout("info", h("h2", {}, "Collecting…"), bar, h("p", {}, text));
}

/**
 * @param {Report} report
 * @param {HTMLElement | null} repair
 */
function shortfall(report, repair) {
  const losses = report.warnings.flatMap(({ message }) => SHRANK.exec(message)?.[1].split("; ") ?? []);
  const unmet = report.unmet.filter((sentence) => !(losses.length && sentence.includes("max_drop")));
  const reasons = [...losses.map((text) => `${text}.`), ...unmet].map((text) => h("li", {}, prose(text)));
  const less = report.shrank && report.baseline ? `less than run ${report.baseline.run}` : "too little";
  const title = report.withheld ? `Held back: it found ${less}` : `It found ${less}`;
  const outputs = report.withheld ? "Your output files were left as they were. " : "";
  const publish =
    repair && (report.withheld || report.shrank) ? " If these records are right, publish them." : "";
  return callout(
    report.withheld || report.unmet.length ? "bad" : "warn",
    h("h2", {}, title),
    h("ul", {}, reasons),
    h("p", {}, `${outputs}The site may have changed, or be turning the spider away.${publish}`),
    report.baseline && repair,
  );
}

/** @param {import("../screens/run.js").TabContext} context */
export function warningsTab({ element }) {
  return (/** @type {Report} */ report) => {
    const cards = otherWarnings(report).map(({ message, field, sample, url, count }) =>
      h(
        "div",
        { class: "card stack close" },
        h("p", {}, field && h("strong", {}, `${field}: `), prose(message)),
        sample && h("p", {}, "For example: ", h("code", {}, sample)),
        (url || count > 1) &&
          h("small", {}, counted(count, "time"), url && [", such as on ", externalLink(url)]),
      ),
    );
    fill(
      element,
      cards.length
        ? cards
        : emptyState("No warnings", "A value that could not be read would be listed here."),
    );
  };
}
