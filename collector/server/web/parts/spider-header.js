/** The top of a spider's screens: its name, health, actions and tabs. */
import { ApiError, api, path, request } from "../lib/api.js";
import { confirm, toast } from "../lib/dialogs.js";
import { field, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { navigate } from "../lib/router.js";
import { spiderBadge } from "./health.js";

/** @import {Spider} from "../lib/types.js" */

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function loadSpider(name, signal) {
  /** @type {Spider[]} */
  const spiders = await api("/api/spiders", { signal });
  const spider = spiders.find((each) => each.name === name);
  if (!spider) throw new ApiError(404, { msg: `There is no spider called “${name}”.` });
  return spider;
}

/** @param {...[label: string, href: string]} places */
export function breadcrumbs(...places) {
  const links = places.map(([label, href]) => [h("a", { href, "data-key": href }, label), icon("right")]);
  return h("nav", { class: "breadcrumbs", "aria-label": "Breadcrumbs" }, links);
}

/**
 * @param {Spider} spider
 * @param {"overview" | "edit"} current
 * @param {import("../lib/dom.js").Child} [actions]
 */
export function spiderHeader(spider, current, actions) {
  const { name } = spider;
  /** @type {(id: string, label: string, href: string) => HTMLElement} */
  const tab = (id, label, href) =>
    h("a", { href, "aria-current": id === current && "page", "data-key": id }, label);
  const title = h("div", { class: "title" }, h("h1", {}, name), spiderBadge(spider));
  return [
    breadcrumbs(["Spiders", "#/"]),
    h("div", { class: "spread" }, title, h("div", { class: "actions" }, actions)),
    spider.description && h("p", { class: "muted" }, spider.description),
    h(
      "nav",
      { class: "tabs", "aria-label": "Spider" },
      tab("overview", "Overview", path`#/spiders/${name}`),
      tab("edit", "Editor", path`#/spiders/${name}/edit`),
      tab("pick", "Open in the picker", path`#/pick?spider=${name}`),
    ),
  ];
}

/** @param {string} name */
export async function copySpider(name) {
  const input = h("input", {
    required: true,
    pattern: "[^\\/]+",
    title: "A name without a slash",
    value: `${name}-copy`,
    spellcheck: "false",
  });
  const hint = "The copy has no runs, schedule, notices or output files, so it cannot overwrite this one's.";
  async function onSubmit() {
    const yaml = await (await request(path`/api/spiders/${name}/copy`)).text();
    const headers = { "If-None-Match": "*" };
    await api(path`/api/spiders/${input.value.trim()}`, { method: "PUT", yaml, headers });
  }
  const body = field("Name of the copy", input, hint);
  if (await confirm({ title: `Copy ${name}`, body, action: "Copy", onSubmit })) {
    navigate(path`#/spiders/${input.value.trim()}`);
    toast(`This is the copy of ${name}.`);
  }
}

/** @param {string} name */
export async function deleteSpider(name) {
  const body = "The spider's file is removed. What it has collected stays in the folder.";
  const onSubmit = () => api(path`/api/spiders/${name}`, { method: "DELETE" });
  if (await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true, onSubmit })) {
    navigate("#/");
    toast(`Deleted ${name}.`);
  }
}
