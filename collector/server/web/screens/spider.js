/** One spider: its runs, its schedule and its notices. */
import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, duration, number, relativeTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { keepFresh } from "../lib/live.js";
import { table } from "../lib/records.js";
import { navigate } from "../lib/router.js";
import { callout, emptyState, prose } from "../lib/states.js";
import { describeSchedule } from "../parts/cron.js";
import { failureCount, isActive, runBadge, runButtons, whyLink } from "../parts/health.js";
import { destination, EVENTS, editNotice, editSchedule, removeNotice } from "../parts/settings.js";
import { copySpider, deleteSpider, loadSpider, spiderHeader } from "../parts/spider-header.js";

/** @import {Report, Spider} from "../lib/types.js" */
/** @import {Settings} from "../parts/settings.js" */
/** @typedef {(label: import("../lib/dom.js").Child, key: string, open: () => Promise<unknown>) => HTMLElement} DialogButton */

/** @param {import("../lib/router.js").Screen} screen */
export async function show({ root, params: { name }, signal, setTitle }) {
  setTitle(name);

  async function load() {
    const spider = await loadSpider(name, signal);
    /** @type {[Report[], Settings | null]} */
    const [runs, settings] = await Promise.all([
      api(path`/api/spiders/${name}/runs`, { signal }).catch((error) => {
        // The spider's own error already says why its runs cannot be read.
        if (spider.error && error.status) return [];
        throw error;
      }),
      spider.error ? null : api(path`/api/spiders/${name}/settings`, { signal }),
    ]);
    return { spider, runs, settings };
  }

  /** @type {DialogButton} */
  function button(label, key, open) {
    return h("button", { "data-key": key, onclick: () => open().then(() => refresh()) }, label);
  }

  /** @param {Awaited<ReturnType<typeof load>>} data */
  function render({ spider, runs, settings }) {
    const actions = runButtons(spider, { refresh: () => refresh(), onStart: navigate, emphasis: true });
    const manage = h(
      "div",
      { class: "actions" },
      !spider.error && button([icon("copy"), "Copy"], "copy", () => copySpider(name)),
      button([icon("trash"), "Delete"], "delete", () => deleteSpider(name)),
    );
    const side = settings && [scheduleCard(spider, settings, button), noticesCard(name, settings, button)];
    fill(
      root,
      spiderHeader(spider, "overview", [!whyLink(spider) && recordsLink(spider), actions]),
      spider.error ? mistake(name, spider.error) : trouble(spider),
      h("div", { class: "with-side" }, runsTable(name, runs), h("div", { class: "stack" }, side, manage)),
    );
  }

  const refresh = await keepFresh(signal, { load, render, isBusy: (data) => isActive(data.spider.last_run) });
}

/**
 * @param {string} name
 * @param {string} error
 */
function mistake(name, error) {
  const link = h("a", { class: "button", href: path`#/spiders/${name}/edit` }, icon("edit"), "Fix it");
  const text = h("p", { class: "lines" }, prose(error));
  return callout("bad", h("h2", {}, "This spider cannot run"), text, h("div", {}, link));
}

/** @param {Spider} spider */
function recordsLink({ name, last_run: report }) {
  if (!report?.stats.records) return null;
  const href = path`#/spiders/${name}/runs/${report.run}`;
  return h("a", { class: "button", href, "data-key": "records" }, "See the records");
}

/** @param {Spider} spider */
function trouble(spider) {
  const link = whyLink(spider);
  if (!link) return null;
  const kept = spider.last_run?.withheld ? " Your output files were left as they were." : "";
  return callout(
    "warn",
    h("div", { class: "spread" }, h("p", {}, `The last run did not go well.${kept}`), link),
  );
}

/**
 * @param {string} name
 * @param {Report[]} runs
 */
function runsTable(name, runs) {
  if (!runs.length) {
    return h(
      "div",
      { class: "card" },
      emptyState("No runs yet", "Each run will be listed here, with its records."),
    );
  }
  const rows = runs.map((report) => {
    const link = { href: path`#/spiders/${name}/runs/${report.run}`, "data-key": `run ${report.run}` };
    const figures = [number(report.stats.records), number(failureCount(report)), duration(report.duration)];
    return h(
      "tr",
      { class: "word" },
      h("td", {}, h("a", link, h("strong", {}, `Run ${report.run}`))),
      h("td", {}, runBadge(report)),
      figures.map((text) => h("td", { class: "number" }, text)),
      h("td", {}, report.began ? dateTime(report.began) : "–"),
    );
  });
  const numeric = ["Records", "Failures", "Took"].map((text) =>
    h("th", { scope: "col", class: "number" }, text),
  );
  return table("Runs", ["Run", "Result", ...numeric, "Began"], rows);
}

/**
 * @param {Spider} spider
 * @param {Settings} settings
 * @param {DialogButton} button
 */
function scheduleCard({ name, next_run, schedule, zone }, settings, button) {
  const change = button(schedule ? "Change" : "Set a schedule", "schedule", () =>
    editSchedule(name, settings),
  );
  const next =
    next_run &&
    h("small", {}, zone && `${zone.replaceAll("_", " ")} time. `, "Next run ", relativeTime(next_run), ".");
  return h(
    "section",
    { class: "card stack", "aria-label": "Schedule" },
    h("div", { class: "spread" }, h("h2", {}, icon("clock"), "Schedule"), change),
    h("div", {}, h("p", { class: schedule ? null : "muted" }, describeSchedule(schedule)), next),
  );
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {DialogButton} button
 */
function noticesCard(name, settings, button) {
  const either = new Intl.ListFormat("en-GB", { type: "disjunction" });
  const notices = settings.notify.map((notice, index) => {
    const when = h("small", {}, `When ${either.format(notice.when.map((event) => EVENTS[event]))}.`);
    const buttons = [
      button("Change", `notice ${index}`, () => editNotice(name, settings, notice)),
      button("Remove", `remove ${index}`, () => removeNotice(name, settings, notice)),
    ];
    return h(
      "div",
      { class: "notice" },
      h("p", {}, destination(notice)),
      when,
      h("div", { class: "actions" }, buttons),
    );
  });
  const add = button("Add a notice", "notice", () => editNotice(name, settings));
  return h(
    "section",
    { class: "card stack", "aria-label": "Notices" },
    h("div", { class: "spread" }, h("h2", {}, icon("bell"), "Notices"), add),
    notices.length
      ? notices
      : h("p", { class: "muted" }, "Get a message when the records change, or the spider breaks."),
  );
}
