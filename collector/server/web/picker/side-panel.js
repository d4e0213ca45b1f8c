/** Beside the page: the fields, the rows' own pages, the next page, and doubts. */
import { actionButton } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { callout, prose } from "../lib/states.js";
import { fieldList, fieldsSection } from "./field-list.js";
import { toolButton } from "./pick-menu.js";

/** @typedef {import("./session.js").PickerSession} PickerSession */
/** @typedef {import("./types.js").Doubt} Doubt */

/**
 * @typedef {object} PanelHost
 * @property {(action: "pick_next" | "follow_link") => unknown} ask has the user click an element for an edit
 * @property {(elements: number[]) => void} reveal
 */

/** @type {Record<string, string>} */
const CURES = {
  rows_left_out: "If you want one, click it and choose “Bring this row in”.",
  unlike_rows: "If one does not belong, click it and choose “Leave this row out”.",
  not_a_list: "For a list, undo and click a value that every row has.",
  pager: "Try picking the link or button for the next page yourself.",
};

/**
 * @param {PickerSession} session
 * @param {PanelHost} host
 */
export function sidePanel(session, host) {
  const hasFields = session.view.fields.length > 0 || session.view.total > 0;
  return [
    fieldsSection(session),
    hasFields && [linkedSection(session, host), doubtsSection(session, host), nextSection(session, host)],
  ];
}

/**
 * @param {string} title
 * @param {import("../lib/dom.js").Child[]} buttons
 * @param {...import("../lib/dom.js").Child} content
 */
function section(title, buttons, ...content) {
  const heading = h("div", { class: "spread" }, h("h2", {}, title), h("div", { class: "actions" }, buttons));
  return h("section", {}, heading, content);
}

/** @param {string} label @param {string} key @param {() => unknown} action */
function small(label, key, action) {
  return actionButton(label, action, { class: "small", "data-key": key });
}

/** @param {string} text */
function note(text) {
  return h("p", { class: "muted" }, text);
}

/**
 * @param {PickerSession} session
 * @param {PanelHost} host
 */
function linkedSection(session, host) {
  const { view } = session;
  const title = "Each row’s page";
  if (!view.follows) {
    const pick = small("Pick a link", "linked", () => host.ask("follow_link"));
    return section(title, [pick], note("Add fields from behind a link of every row."));
  }
  const first = view.rows.find((row) => row.link)?.link;
  const open = !view.link && first && small("Pick there", "linked", () => session.showPage(first));
  const stop = small("Don’t open", "unlink", () => session.edit({ action: "remove_link" }));
  const hasFields = view.fields.some((field) => field.is_linked);
  return section(
    title,
    [open, stop],
    hasFields ? fieldList(session, true) : note("No fields from there yet."),
  );
}

/**
 * @param {PickerSession} session
 * @param {PanelHost} host
 */
function nextSection(session, host) {
  const { view } = session;
  const pick = small(view.pagination ? "Change" : "Pick it", "next", () => host.ask("pick_next"));
  if (!view.pagination) {
    const scroll =
      view.browser && small("Scroll for more", "scroll", () => session.edit({ action: "scroll_for_more" }));
    return section("Next page", [scroll, pick], note("Only this page is read."));
  }
  const stop = small("Only this page", "no next", () => session.edit({ action: "remove_next" }));
  const ways = {
    address: view.next_url ? `Goes on to ${view.next_url}, and so on.` : "This page has no next page.",
    click: "Clicks the button until nothing new comes.",
    scroll: "Scrolls down until nothing new comes.",
  };
  return section("Next page", [pick, stop], note(ways[view.pagination]));
}

/**
 * @param {PickerSession} session
 * @param {PanelHost} host
 */
function doubtsSection(session, host) {
  const { view, doubts } = session;

  /** @param {Doubt} doubt */
  function item(doubt) {
    const elements = [...doubt.elements, ...doubt.rows.flatMap((place) => view.rows[place]?.elements ?? [])];
    const samples = doubt.samples.map((sample) => h("li", {}, sample));
    return callout(
      "warn",
      h("p", {}, prose(doubt.message), " ", CURES[doubt.kind]),
      toolButton("close", "That is fine", () => session.dismiss(doubt)),
      samples.length > 0 && h("ul", { class: "muted" }, samples),
      elements.length > 0 && small("Show in the page", `show ${doubt.message}`, () => host.reveal(elements)),
    );
  }

  return doubts.length > 0 && section("Worth a look", [], doubts.map(item));
}
