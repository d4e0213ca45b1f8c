/** A spider's YAML: checked as it is typed, and saved only over the version that it was loaded from. */
import { ApiError, api, path, request } from "../lib/api.js";
import { actionButton, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { counted, sentence } from "../lib/format.js";
import { callout, prose } from "../lib/states.js";
import { codeBox } from "../parts/code-box.js";
import { loadSpider, spiderHeader } from "../parts/spider-header.js";
import { trialPanel } from "../parts/trial.js";

/** @import {Mistake} from "../lib/api.js" */
/** @typedef {{text: string, etag: string}} Version */

const CHECK_DELAY_MS = 500;

/** @param {import("../lib/router.js").Screen} screen */
export async function show({ root, params: { name }, signal, setTitle, guard }) {
  setTitle(`Edit ${name}`);
  const address = path`/api/spiders/${name}`;
  const header = h("div", { class: "stack" });
  const status = h("span", { class: "muted", role: "status" });
  const problems = h("div", { "aria-live": "polite" });
  const conflict = h("div", { role: "alert" });
  const box = codeBox(`${name}.yaml`, onInput);
  const trial = trialPanel(name, signal, check);
  const saveButton = actionButton("Save", () => save(saved.etag), { class: "primary", title: "Ctrl+S" });
  let timer = 0;
  let saved = await readFile(address, signal);

  // A text area turns every line end into \n.
  const hasChanges = () => box.text() !== saved.text.replaceAll("\r\n", "\n");
  const fileText = () => box.text().replaceAll("\n", saved.text.includes("\r\n") ? "\r\n" : "\n");

  function onInput() {
    fill(status, hasChanges() ? "Not saved yet" : "Saved");
    clearTimeout(timer);
    // A check that fails is made again by the next key, the trial or the save, which show its error.
    timer = setTimeout(() => check().catch(() => null), CHECK_DELAY_MS);
  }

  /** @param {Version} version */
  function adopt(version) {
    saved = version;
    box.setText(version.text);
    fill(conflict);
    onInput();
  }

  async function check() {
    const yaml = box.text();
    /** @type {{errors: Mistake[], pages: string[]}} */
    const { errors, pages } = await api(`${address}/check`, { json: { yaml }, signal });
    if (yaml === box.text()) {
      showMistakes(errors);
      if (!errors.length) trial.setPageTypes(pages);
    }
    return errors.length ? null : yaml;
  }

  /** @param {Mistake[]} mistakes */
  function showMistakes(mistakes) {
    box.mark(mistakes.map(({ line }) => line));
    fill(problems, mistakes.length > 0 && mistakeList(mistakes, box.goTo));
  }

  /** @param {string} etag of the version to replace */
  async function save(etag) {
    const text = fileText();
    try {
      const answer = await request(address, { method: "PUT", yaml: text, headers: { "If-Match": etag } });
      saved = { text, etag: answer.headers.get("ETag") ?? "" };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 412) return showConflict(await readFile(address, signal));
      if (!error.errors.length) throw error;
      showMistakes(error.errors);
      return toast("Not saved. Fix the mistakes first.", "bad");
    }
    fill(conflict);
    onInput();
    await showHeader();
  }

  /** @param {Version} theirs */
  function showConflict(theirs) {
    const choices = [
      actionButton("Drop my changes", () => adopt(theirs)),
      actionButton("Replace it with mine", () => save(theirs.etag)),
    ];
    fill(conflict, conflictView(theirs.text, choices));
    conflict.scrollIntoView({ block: "nearest" });
  }

  async function showHeader() {
    fill(header, spiderHeader(await loadSpider(name, signal), "edit", [status, saveButton]));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    saveButton.click();
  }

  await showHeader();
  adopt(saved);
  guard(hasChanges);
  window.addEventListener("keydown", onKey, { signal });
  const side = h("div", { class: "stack" }, problems, trial.element);
  fill(
    root,
    header,
    h("div", { class: "stack" }, conflict, h("div", { class: "editor" }, box.element, side)),
  );
}

/**
 * @param {string} address
 * @param {AbortSignal} signal
 * @returns {Promise<Version>}
 */
async function readFile(address, signal) {
  const answer = await request(address, { signal });
  return { text: await answer.text(), etag: answer.headers.get("ETag") ?? "" };
}

/**
 * @param {Mistake[]} mistakes
 * @param {(line: number, column: number) => void} goTo
 */
function mistakeList(mistakes, goTo) {
  const items = mistakes.map(({ line, column, message }) => {
    const place = line ? h("button", { onclick: () => goTo(line, column || 1) }, `Line ${line}`) : null;
    return h("div", { class: "mistake" }, place, h("p", {}, prose(sentence(message))));
  });
  return callout("bad", h("h3", {}, counted(mistakes.length, "mistake")), items);
}

/**
 * @param {string} text
 * @param {HTMLElement[]} choices
 */
function conflictView(text, choices) {
  return callout(
    "warn",
    h("h2", {}, "Not saved: the file was changed elsewhere"),
    h("p", {}, "This is what it says now. Your own version is still in the editor."),
    h("pre", { tabindex: 0 }, text),
    h("div", { class: "actions" }, choices),
  );
}
