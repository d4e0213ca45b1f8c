/** Moves through a list that the server hands out a page at a time. */
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { icon } from "../lib/icons.js";

export const PAGE_SIZE = 50;

/** @param {number} page from 1 */
export function pageRange(page) {
  return { offset: String((page - 1) * PAGE_SIZE), limit: String(PAGE_SIZE) };
}

/**
 * @param {number} page from 1
 * @param {number} total
 * @param {(page: number) => void} goTo
 */
export function pager(page, total, goTo) {
  const last = Math.ceil(total / PAGE_SIZE);
  const range = `${number((page - 1) * PAGE_SIZE + 1)}–${number(Math.min(total, page * PAGE_SIZE))} of ${number(total)}`;
  const input = h("input", {
    type: "number",
    min: 1,
    max: last,
    value: page,
    "aria-label": "Page",
    "data-key": "page",
  });
  input.addEventListener("change", () =>
    goTo(Math.min(last, Math.max(1, Math.trunc(input.valueAsNumber) || 1))),
  );

  /** @type {(label: string, name: "left" | "right", to: number) => HTMLElement} */
  const step = (label, name, to) => {
    const state = { disabled: to < 1 || to > last, "data-key": name, onclick: () => goTo(to) };
    return h("button", { class: "icon-only", "aria-label": label, ...state }, icon(name));
  };
  const controls = [
    step("Previous page", "left", page - 1),
    input,
    `of ${number(last)}`,
    step("Next page", "right", page + 1),
  ];
  return h(
    "div",
    { class: "spread pager" },
    h("span", { role: "status" }, range),
    last > 1 && h("div", { class: "actions" }, controls),
  );
}
