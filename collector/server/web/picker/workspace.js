/** The picker at work: the toolbar, the page, the panel beside it and the results under it. */
import { actionButton, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { navigate } from "../lib/router.js";
import { badge, messageOf } from "../lib/states.js";
import { PagePane } from "./page-pane.js";
import { pickMenu, toolButton } from "./pick-menu.js";
import { recordsPane, yamlLines } from "./results.js";
import { save } from "./saving.js";
import { sidePanel } from "./side-panel.js";
import { lineage, numberOf } from "./still-page.js";

/** @typedef {import("./types.js").View} View */

const QUESTIONS = {
  pick_next: "Click the link or button that leads to the next page.",
  follow_link: "Click the link to open, in any row.",
};
const MENU_GAP = 8;

export class Workspace {
  #session;
  #pane = new PagePane((element) => this.#pick(element));
  #tools = h("div", { class: "actions tools" });
  #activity = h("span", { class: "activity muted", role: "status" });
  #banner = h("div", { class: "page-banner" });
  #side = h("aside", { class: "side card", "aria-label": "What is picked" });
  #records = h("section", { class: "records" });
  #yaml = h("pre", { tabindex: 0, role: "region", "aria-label": "The spider" });
  /** @type {HTMLElement | null} */
  #menu = null;
  /** @type {keyof typeof QUESTIONS | null} */
  #asked = null;

  /**
   * @param {import("../lib/router.js").Screen} screen
   * @param {import("./session.js").PickerSession} session
   * @param {HTMLElement} heading
   */
  constructor({ root, signal, guard }, session, heading) {
    this.#session = session;
    this.guard = guard;
    const page = h("div", { class: "page" }, this.#banner, this.#pane.element);
    const yaml = h("section", { class: "yaml" }, h("h2", {}, "The spider"), this.#yaml);
    const toolbar = h("div", { class: "toolbar" }, heading, this.#activity, this.#tools);
    fill(root, h("div", { class: "picker" }, toolbar, page, this.#side, this.#records, yaml));
    guard(() => session.canUndo);
    session.addEventListener("change", () => this.#refresh());
    session.addEventListener("activity", () => {
      fill(this.#activity, session.activity && [h("span", { class: "spinner" }), session.activity]);
      root.ariaBusy = session.activity ? "true" : null;
    });
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    this.#refresh();
  }

  #refresh() {
    this.#closeMenu();
    const reveal = (/** @type {number[]} */ elements) => this.#pane.reveal(elements);
    fill(this.#side, sidePanel(this.#session, { ask: (action) => this.#ask(action), reveal }));
    fill(this.#tools, this.#toolButtons());
    this.#showBanner();
    this.#display(this.#session.view);
  }

  /** @param {View} view the current one, or a preview */
  #display(view) {
    this.#pane.show(view);
    fill(
      this.#records,
      recordsPane(view, (row) => this.#pane.reveal(row.elements)),
    );
    fill(this.#yaml, yamlLines(view.yaml));
  }

  #toolButtons() {
    const session = this.#session;
    const browser = h("input", { type: "checkbox", checked: session.view.browser, "data-key": "browser" });
    browser.addEventListener("change", () =>
      session.useBrowser(browser.checked).catch((error) => {
        browser.checked = session.view.browser;
        toast(messageOf(error), "bad");
      }),
    );
    const why = "For a page that is incomplete until its scripts have run. It is slower.";
    const canSave = session.view.fields.length > 0 || session.view.total > 0;
    const toDoubts = () =>
      this.#side.querySelector(".callout")?.closest("section")?.scrollIntoView({ block: "nearest" });
    return [
      session.doubts.length > 0 &&
        actionButton(badge("warn", `${session.doubts.length} worth a look`), toDoubts, { class: "quiet" }),
      h("label", { class: "choice", title: why }, browser, "Load in a browser"),
      toolButton("undo", "Undo", () => session.travel(-1), {
        disabled: !session.canUndo,
        "data-key": "undo",
      }),
      toolButton("undo", "Redo", () => session.travel(1), { disabled: !session.canRedo, "data-key": "redo" }),
      actionButton("Save spider", () => this.#save(), { class: "primary", disabled: !canSave }),
    ];
  }

  #showBanner() {
    const { view } = this.#session;
    if (this.#asked) {
      const cancel = actionButton("Cancel", () => this.#ask(null), { class: "small" });
      fill(this.#banner, h("strong", { role: "status" }, QUESTIONS[this.#asked]), cancel);
    } else if (view.link) {
      const back = actionButton([icon("left"), "Back to the list"], () => this.#session.showPage(null), {
        class: "small",
      });
      fill(this.#banner, back, h("span", {}, "What you pick here is read from every row’s page."));
    } else fill(this.#banner);
  }

  /** @param {keyof typeof QUESTIONS | null} action */
  async #ask(action) {
    if (action && this.#session.view.link) await this.#session.showPage(null);
    this.#asked = action;
    this.#cancelPick();
    this.#showBanner();
    this.#pane.layer.focus();
  }

  /** @param {Element} element */
  #pick(element) {
    if (this.#asked) {
      this.#answer(this.#asked, element).catch((error) => toast(messageOf(error), "bad"));
      return;
    }
    this.#cancelPick();
    this.#menu = pickMenu(this.#session, element, {
      preview: (view) => this.#display(view),
      pick: (other) => this.#pick(other),
      close: () => this.#cancelPick(),
    });
    this.#pane.isHeld = true;
    this.#pane.point(element);
    this.#pane.element.after(this.#menu);
    const menu = this.#menu;
    const fit = () =>
      place(menu, element.getBoundingClientRect(), this.#pane.element.getBoundingClientRect());
    new ResizeObserver(fit).observe(menu);
    (this.#menu.querySelector("input") ?? this.#menu.querySelector("button"))?.focus();
  }

  /**
   * @param {keyof typeof QUESTIONS} action
   * @param {Element} element
   */
  async #answer(action, element) {
    const session = this.#session;
    await session.edit({ action, element: numberOf(element) });
    await this.#ask(null);
    if (action !== "follow_link") return;
    const around = lineage(element).map(numberOf);
    const row = session.view.rows.find((one) => one.elements.some((number) => around.includes(number)));
    await session.showPage((row ?? session.view.rows[0]).link);
  }

  #cancelPick() {
    if (!this.#menu) return;
    this.#closeMenu();
    this.#display(this.#session.view);
  }

  #closeMenu() {
    if (this.#menu?.contains(document.activeElement)) this.#pane.layer.focus();
    this.#menu?.remove();
    this.#menu = null;
    this.#pane.isHeld = false;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape" && this.#asked) this.#ask(null);
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "text";
    const step = { z: event.shiftKey ? 1 : -1, y: 1 }[event.key.toLowerCase()];
    if (!step || !(event.ctrlKey || event.metaKey) || isTyping || document.querySelector("dialog[open]"))
      return;
    event.preventDefault();
    this.#session.travel(step > 0 ? 1 : -1).catch((error) => toast(messageOf(error), "bad"));
  }

  async #save() {
    this.#cancelPick();
    const address = await save(this.#session);
    if (!address) return;
    this.guard(() => false);
    navigate(address);
  }
}

/**
 * Put the menu under the value, or else above it, and inside the window.
 * @param {HTMLElement} menu
 * @param {DOMRect} value within the frame
 * @param {DOMRect} frame
 */
function place(menu, value, frame) {
  const { offsetWidth: width, offsetHeight: height } = menu;
  const under = frame.top + value.bottom + MENU_GAP;
  const above = frame.top + value.top - height - MENU_GAP;
  const isAbove = under + height > frame.bottom && above > frame.top;
  const top = isAbove ? above : Math.min(under, innerHeight - height - MENU_GAP);
  menu.style.left = `${Math.max(frame.left, Math.min(frame.left + value.left, frame.right - width))}px`;
  menu.style.top = `${Math.max(frame.top, top)}px`;
}
