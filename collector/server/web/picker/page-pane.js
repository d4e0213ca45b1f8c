/**
 * Shows the still copy, and turns the pointer and the arrow keys into picks.
 * A clear layer over the frame takes every event, so the copy itself is never clicked or focused.
 */
import { path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { errorState, loadingState } from "../lib/states.js";
import { COLOURS, colourOf, lineage, StillPage, textOf } from "./still-page.js";

/** @typedef {import("./types.js").View} View */

const KEYS =
  "Use the up and down arrows to go through the values, left for what is around one, Enter to pick.";
const LINE_PIXELS = 20;

export class PagePane {
  /** @type {Map<string, StillPage>} the first page stays, to keep its place */
  #pages = new Map();
  /** @type {StillPage | null} */
  #page = null;
  /** @type {Element | null} */
  #pointed = null;
  #address = "";
  #box = h("div", { class: "pointed", hidden: true });
  #spoken = h("div", { class: "visually-hidden", "aria-live": "polite" });
  #state = h("div", { class: "page-state" });
  layer = h("div", {
    class: "page-layer",
    tabindex: 0,
    role: "application",
    "aria-label": `The page. ${KEYS}`,
  });
  element = h("div", { class: "page-pane" }, this.layer, this.#box, this.#state, this.#spoken);
  /** While a pick is being named, the pointer leaves it alone. */
  isHeld = false;

  /** @param {(element: Element) => void} onPick */
  constructor(onPick) {
    const under = (/** @type {MouseEvent} */ event) =>
      this.#page?.valueAt(event.offsetX, event.offsetY) ?? null;
    this.layer.addEventListener("mousemove", (event) => this.isHeld || this.point(under(event)));
    this.layer.addEventListener("mouseleave", () => this.isHeld || this.point(null));
    this.layer.addEventListener("click", (event) => {
      const element = under(event);
      if (element) onPick(element);
    });
    this.layer.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.layer.addEventListener("keydown", (event) => this.#onKey(event, onPick));
    this.element.append(h("p", { class: "key-help", "aria-hidden": "true" }, KEYS));
  }

  /** @param {View} view */
  async show(view) {
    const first = path`/api/picker/drafts/${view.draft}/page`;
    const address = view.link ? `${first}?${new URLSearchParams({ link: view.link })}` : first;
    const page = this.#pages.get(address) ?? new StillPage(address);
    if (address !== this.#address) this.#switchTo(address, page, first);
    try {
      await page.ready;
    } catch (error) {
      if (address === this.#address) fill(this.#state, errorState(error));
      return;
    }
    if (address !== this.#address) return;
    this.#page = page;
    fill(this.#state);
    page.mark("row", view.is_list ? view.rows.flatMap((row) => row.elements) : []);
    const byColour = COLOURS.map((_, colour) =>
      view.fields.filter((field) => colourOf(view, field) === colour),
    );
    page.mark("field", ...byColour.map((fields) => fields.flatMap((field) => field.elements)));
    page.mark("link", view.link_elements);
    page.mark("next", view.next_elements);
    page.mark("shown");
  }

  /** @param {number[]} numbers */
  reveal(numbers) {
    this.#page?.reveal(numbers);
  }

  /** @param {Element | null} element */
  point(element) {
    this.#pointed = element;
    this.#box.hidden = !element;
    if (!element) return;
    const { left, top, width, height } = element.getBoundingClientRect();
    const pixels = Object.entries({ left, top, width, height }).map(([name, value]) => [name, `${value}px`]);
    Object.assign(this.#box.style, Object.fromEntries(pixels));
  }

  /**
   * @param {string} address
   * @param {StillPage} page
   * @param {string} first
   */
  #switchTo(address, page, first) {
    this.#address = address;
    this.#page = null;
    this.point(null);
    if (!this.#pages.has(address)) this.element.prepend(page.frame);
    this.#pages.set(address, page);
    for (const [own, other] of this.#pages) {
      other.frame.classList.toggle("behind", own !== address);
      if (own === address || own === first) continue;
      other.frame.remove();
      this.#pages.delete(own);
    }
    fill(this.#state, loadingState());
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    if (event.ctrlKey) return; // the browser zooms
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    this.#page?.scrollAt(event.offsetX, event.offsetY, event.deltaX * scale, event.deltaY * scale);
    this.point(this.#pointed);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {(element: Element) => void} onPick
   */
  #onKey(event, onPick) {
    const [page, current] = [this.#page, this.#pointed];
    if (!page || event.altKey || event.ctrlKey || event.metaKey) return;
    const isAfter = (/** @type {Element} */ one) =>
      current ? current.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING : top(one) >= 0;
    const top = (/** @type {Element} */ one) => one.getBoundingClientRect().top;
    const next = () => page.values().find(isAfter);
    /** @type {Record<string, () => Element | undefined>} */
    const moves = {
      ArrowDown: next,
      ArrowRight: next,
      ArrowUp: () => page.values().findLast((one) => one !== current && !isAfter(one)),
      ArrowLeft: () => (current ? lineage(current)[1] : undefined),
      PageDown: () => page.values().find((one) => isAfter(one) && top(one) > this.layer.clientHeight),
      PageUp: () => page.values().findLast((one) => top(one) < -this.layer.clientHeight / 2),
      Home: () => page.values()[0],
      End: () => page.values().at(-1),
    };
    if (current && ["Enter", " "].includes(event.key)) onPick(current);
    else if (event.key in moves) {
      const target = moves[event.key]() ?? current;
      if (target) page.scrollTo(target);
      this.point(target);
      fill(this.#spoken, target && textOf(target));
    } else return;
    event.preventDefault();
  }
}
