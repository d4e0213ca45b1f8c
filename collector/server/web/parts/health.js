/** How a run or a spider is doing, in a word, and what can be done about it. */
import { api, path } from "../lib/api.js";
import { actionButton, confirm, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { badge } from "../lib/states.js";

/** @import {Report, Spider} from "../lib/types.js" */

/** @param {Report | null} report */
export function isActive(report) {
  return report?.status === "running" || report?.status === "queued";
}

/** @param {Report | null} report */
export function needsAttention(report) {
  if (!report || isActive(report)) return false;
  return report.status === "interrupted" ? Boolean(report.error) : !report.ok || report.shrank;
}

/** @param {Report} report */
export function failureCount(report) {
  const kinds = Object.values(report.failure_kinds ?? {});
  return kinds.reduce((sum, count) => sum + count, 0) || report.stats.failed_pages;
}

/** @param {Report} report */
export function runBadge(report) {
  if (report.status === "queued") return badge("info", "Waiting");
  if (report.status === "running") return badge("info", "Running");
  if (report.error) return badge("bad", "Could not finish");
  if (report.status === "interrupted") return badge("neutral", "Stopped");
  if (report.withheld) return badge("bad", "Held back");
  if (report.unmet.length) return badge("bad", "Too little found");
  if (report.shrank) return badge("warn", "Less than before");
  if (failureCount(report)) return badge("warn", "Pages failed");
  if (!report.ok) return badge("warn", "Needs a look");
  if (report.status === "limited") return badge("good", "Reached its limit");
  return badge("good", "All well");
}

/** @param {Spider} spider */
export function spiderBadge({ error, last_run }) {
  if (error) return badge("bad", "Has a mistake");
  return last_run ? runBadge(last_run) : badge("neutral", "Not run yet");
}

/**
 * To the last run, if it did not go well.
 * @param {Spider} spider
 */
export function whyLink({ name, last_run: report }) {
  if (!report || !needsAttention(report)) return null;
  const tab = report.shrank || report.error || !failureCount(report) ? "" : "?tab=failures";
  const href = path`#/spiders/${name}/runs/${report.run}` + tab;
  return h("a", { class: "button", href, "data-key": `why ${name}` }, "See why");
}

/**
 * @param {string} name
 * @param {{restart?: boolean}} [options]
 * @returns {Promise<string>} the new run's address
 */
export async function startRun(name, options = {}) {
  const { run } = await api(path`/api/spiders/${name}/runs`, { json: options });
  return path`#/spiders/${name}/runs/${run}`;
}

/**
 * The buttons that apply to a spider's last run. The last of them is Run, Stop or Resume.
 * @param {Spider} spider
 * @param {{refresh: () => unknown, onStart?: (address: string) => unknown, emphasis?: boolean}} options
 */
export function runButtons({ name, last_run: report, error }, { refresh, onStart = refresh, emphasis }) {
  /** @param {string} action */
  async function send(action) {
    await api(path`/api/spiders/${name}/runs/${report?.run ?? 0}/${action}`, { method: "POST" });
    await refresh();
  }

  /** @param {Report} report */
  async function publish({ stats }) {
    const records = counted(stats.records, "record");
    const body = `Its ${records} will replace what the output files hold, and later runs will be compared with it.`;
    const question = { title: "Publish this run?", body, action: "Publish" };
    if (await confirm({ ...question, onSubmit: () => send("publish") })) toast("Publishing the run.");
  }

  const key = (/** @type {string} */ role) => ({ "data-key": `${role} ${name}` });
  const main = { ...key("main"), class: emphasis ? "primary" : false };
  if (isActive(report)) return [actionButton([icon("stop"), "Stop"], () => send("stop"), key("main"))];
  if (error) return [];
  if (report?.status === "interrupted") {
    return [
      actionButton(
        "Start over",
        async () => onStart(await startRun(name, { restart: true })),
        key("restart"),
      ),
      actionButton([icon("play"), "Resume"], () => send("resume"), main),
    ];
  }
  return [
    report &&
      (report.withheld || report.shrank) &&
      actionButton("Publish", () => publish(report), key("publish")),
    report !== null &&
      failureCount(report) > 0 &&
      actionButton([icon("retry"), "Retry failed"], () => send("replay"), key("replay")),
    actionButton([icon("play"), "Run"], async () => onStart(await startRun(name)), main),
  ];
}
