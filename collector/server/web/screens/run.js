/** One run: its progress, its verdict, and tabs for records, failures, changes and warnings. */
import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateTime, duration, number } from "../lib/format.js";
import { keepFresh } from "../lib/live.js";
import { navigate, setQuery } from "../lib/router.js";
import { failureCount, isActive, runBadge, runButtons } from "../parts/health.js";
import { breadcrumbs, loadSpider } from "../parts/spider-header.js";
import { changesTab } from "../run/changes.js";
import { failuresTab } from "../run/failures.js";
import { recordsTab } from "../run/records.js";
import { repairPanel } from "../run/repair.js";
import { otherWarnings, verdict, warningsTab } from "../run/verdict.js";

/** @import {Report, Spider} from "../lib/types.js" */

/**
 * What a tab is given. A tab returns a function that is called with each new report.
 * @typedef {{element: HTMLElement, address: string, query: URLSearchParams, signal: AbortSignal}} TabContext
 * @typedef {{label: string, open: (context: TabContext) => (report: Report) => void, count?: (report: Report) => number}} Tab
 */

/** @type {Map<string, Tab>} */
const TABS = new Map([
  ["records", { label: "Records", open: recordsTab }],
  ["changes", { label: "Changes", open: changesTab }],
  ["failures", { label: "Failures", open: failuresTab, count: failureCount }],
  ["warnings", { label: "Warnings", open: warningsTab, count: (report) => otherWarnings(report).length }],
]);

/** @param {import("../lib/router.js").Screen} screen */
export async function show({ root, params: { name, run }, query, signal, setTitle }) {
  setTitle(`${name}, run ${run}`);
  const address = path`/api/spiders/${name}/runs/${run}`;
  const summary = h("div", { class: "stack" });
  const tabBar = h("nav", { class: "tabs", "aria-label": "Results" });
  const tabBody = h("div", {});
  const repair = repairPanel(name, signal);
  /** @type {Map<string, {element: HTMLElement, update: (report: Report) => void}>} */
  const opened = new Map();
  let current = query.get("tab") ?? "records";

  /** @param {Report} report */
  function showTab(report) {
    const id = TABS.has(current) ? current : "records";
    const buttons = [...TABS].map(([each, { label, count }]) => {
      const onclick = () => {
        current = each;
        setQuery({ tab: each === "records" ? null : each });
        showTab(report);
      };
      const total = count?.(report) ? h("span", { class: "count" }, number(count(report))) : null;
      return h("button", { "aria-current": each === id && "page", "data-key": each, onclick }, label, total);
    });
    fill(tabBar, buttons);
    let tab = opened.get(id);
    if (!tab) {
      const element = h("div", { class: "stack" });
      tab = { element, update: /** @type {Tab} */ (TABS.get(id)).open({ element, address, query, signal }) };
      opened.set(id, tab);
    }
    if (tabBody.firstChild !== tab.element) fill(tabBody, tab.element);
    tab.update(report);
  }

  /** @param {[Spider, Report]} data */
  function render([spider, report]) {
    const isLast = spider.last_run?.run === report.run;
    const options = { refresh: () => refresh(), onStart: navigate };
    const latest = path`#/spiders/${name}/runs/${spider.last_run?.run ?? run}`;
    const actions = isLast
      ? runButtons({ ...spider, last_run: report }, options)
      : h("a", { class: "button", href: latest, "data-key": "latest" }, "See the latest run");
    const began = report.began && h("span", { class: "muted" }, dateTime(report.began));
    const title = h("div", { class: "title" }, h("h1", {}, `Run ${report.run}`), runBadge(report), began);
    fill(
      summary,
      breadcrumbs(["Spiders", "#/"], [name, path`#/spiders/${name}`]),
      h("div", { class: "spread" }, title, h("div", { class: "actions" }, actions)),
      verdict(report, isLast ? repair : null),
      figures(report),
    );
    showTab(report);
  }

  const refresh = await keepFresh(signal, {
    load: () => Promise.all([loadSpider(name, signal), api(address, { signal })]),
    isBusy: ([, report]) => isActive(report),
    render,
  });
  fill(root, summary, tabBar, tabBody);
}

/** @param {Report} report */
function figures(report) {
  const { stats, baseline } = report;
  /** @type {(label: string, value: string, note?: string | null, tone?: string | false) => HTMLElement} */
  const figure = (label, value, note, tone) =>
    h("div", { class: tone }, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note)));
  const differs = baseline && baseline.records !== stats.records;
  const before = differs ? `was ${number(baseline.records)} in run ${baseline.run}` : null;
  const left = stats.pending_pages ? `${number(stats.pending_pages)} to go` : null;
  return h(
    "dl",
    { class: "figures" },
    figure("Records", number(stats.records), before),
    figure("Pages read", number(stats.successful_pages), left),
    figure("Pages failed", number(stats.failed_pages), null, stats.failed_pages > 0 && "bad"),
    figure("Time", duration(report.duration)),
  );
}
