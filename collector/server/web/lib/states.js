/** What stands in for content that is empty, loading or failed, and messages within content. */
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | "info" | "neutral"} Tone */

export function loadingState(text = "Loading…") {
  return h("div", { class: "state loading", role: "status" }, h("span", { class: "spinner" }), text);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {...Child} actions
 */
export function emptyState(title, text, ...actions) {
  const parts = [h("h2", {}, title), h("p", {}, prose(text)), h("div", { class: "actions" }, actions)];
  return h("div", { class: "state" }, icon("table"), parts);
}

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function errorState(error, retry, title = "That did not work") {
  return h(
    "div",
    { class: "state bad", role: "alert" },
    icon("alert"),
    h("h2", {}, title),
    h("p", {}, prose(messageOf(error))),
    retry && h("button", { type: "button", onclick: () => retry() }, icon("retry"), "Try again"),
  );
}

/**
 * A coloured box for something that the user should know.
 * @param {Tone} tone
 * @param {...Child} content
 */
export function callout(tone, ...content) {
  return h("div", { class: `callout ${tone}` }, content);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A message from the server, with what it puts in backticks shown as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}
