/** Every spider in the folder, with its health. */
import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, number, relativeTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { keepFresh } from "../lib/live.js";
import { emptyState } from "../lib/states.js";
import { describeSchedule } from "../parts/cron.js";
import { isActive, needsAttention, runButtons, spiderBadge, whyLink } from "../parts/health.js";
import { trendChart } from "../parts/trend.js";

/** @import {Spider} from "../lib/types.js" */

/** @param {import("../lib/router.js").Screen} screen */
export async function show({ root, signal, setTitle }) {
  setTitle("Spiders");
  const refresh = await keepFresh(signal, {
    load: () => /** @type {Promise<Spider[]>} */ (api("/api/spiders", { signal })),
    isBusy: (spiders) => spiders.some((spider) => isActive(spider.last_run)),
    render: (spiders) => fill(root, spiders.length ? list(spiders, () => refresh()) : welcome()),
  });
}

function newSpiderButton() {
  return h("a", { class: "button primary", href: "#/pick", "data-key": "new" }, icon("plus"), "New spider");
}

function welcome() {
  const text =
    "A spider turns a site's pages into a table, as often as you like. " +
    "Give it an address, and click the values that you want.";
  return [
    h("h1", {}, "Spiders"),
    h("div", { class: "card" }, emptyState("No spiders yet", text, newSpiderButton())),
  ];
}

/**
 * @param {Spider[]} spiders
 * @param {() => unknown} refresh
 */
function list(spiders, refresh) {
  const ailing = spiders.filter(({ error, last_run }) => error || needsAttention(last_run)).length;
  const summary = [counted(spiders.length, "spider"), ailing && `${ailing} to look at`].filter(Boolean);
  const title = h("div", {}, h("h1", {}, "Spiders"), h("p", { class: "muted" }, summary.join(" · ")));
  const rows = spiders.map((spider) => row(spider, refresh));
  return [h("div", { class: "spread" }, title, newSpiderButton()), h("ul", { class: "spider-list" }, rows)];
}

/**
 * @param {Spider} spider
 * @param {() => unknown} refresh
 */
function row(spider, refresh) {
  const { name, last_run: report } = spider;
  /** @type {(label: string, ...content: import("../lib/dom.js").Child[]) => HTMLElement} */
  const cell = (label, ...content) =>
    h("div", {}, h("small", {}, label), h("div", { class: "value" }, content));
  const link = h("a", { href: path`#/spiders/${name}`, "data-key": `open ${name}` }, name);
  const lastRun =
    report &&
    h(
      "a",
      { href: path`#/spiders/${name}/runs/${report.run}`, "data-key": `run ${name}` },
      report.began && !isActive(report) ? relativeTime(report.ended ?? report.began) : "See progress",
    );
  const next =
    spider.next_run && h("span", { title: describeSchedule(spider.schedule) }, relativeTime(spider.next_run));
  const mend =
    spider.error && h("a", { class: "button", href: path`#/spiders/${name}/edit` }, icon("edit"), "Fix it");
  return h(
    "li",
    { "aria-label": name },
    h("div", { class: "name" }, h("h2", {}, link), spiderBadge(spider)),
    cell("Last run", lastRun ?? "Never"),
    cell(
      "Records",
      report ? [number(report.stats.records), spider.trend.length > 1 && trendChart(spider.trend)] : "–",
    ),
    cell("Next run", next ?? "When you ask"),
    h("div", { class: "actions end" }, mend || whyLink(spider), runButtons(spider, { refresh })),
  );
}
