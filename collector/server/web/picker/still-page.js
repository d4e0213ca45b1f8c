/** One still copy in its frame. Nothing in it runs: the app reads its elements, and marks them. */
import { h } from "../lib/dom.js";

const NUMBER = "data-collector";
const POLL_MS = 30;
export const COLOURS = [
  "#2f6fe4",
  "#d9480f",
  "#0c9468",
  "#b5309f",
  "#5c940d",
  "#0b8aa5",
  "#a67c00",
  "#7a4fd6",
];

const STYLES = `
  html, body { opacity: 1 !important; visibility: visible !important; scroll-behavior: auto !important; }
  html { overflow: auto !important; }
  [${NUMBER}-hidden] { display: none !important; }
  [${NUMBER}-row] { outline: 1px dashed #7b8aa3 !important; outline-offset: 1px !important; }
  [${NUMBER}-link] { text-decoration: underline 2px dotted !important; }
  [${NUMBER}-next] { outline: 2px dotted #0c9468 !important; outline-offset: 2px !important; }
  ${COLOURS.map(
    (colour, index) => `[${NUMBER}-field="${index}"] {
      outline: 2px solid ${colour} !important; outline-offset: 0 !important; border-radius: 2px;
      box-shadow: inset 0 0 0 100vmax ${colour}1f !important;
    }`,
  ).join("")}
  [${NUMBER}-shown] { outline: 3px solid #f5a300 !important; outline-offset: 2px !important; }
`;

export class StillPage {
  /** @type {Map<number, Element>} */
  #elements = new Map();
  /** @type {Map<string, Element[]>} */
  #marked = new Map();

  /** @param {string} address */
  constructor(address) {
    this.frame = h("iframe", { src: address, sandbox: "allow-same-origin", tabindex: -1, title: "The page" });
    this.ready = this.#prepare();
  }

  get document() {
    return /** @type {Document} */ (this.frame.contentDocument);
  }

  /** Images may take long, so this waits only for the text. */
  async #prepare() {
    do await new Promise((done) => setTimeout(done, POLL_MS));
    while (
      this.frame.isConnected &&
      (this.document?.URL === "about:blank" || this.document?.readyState === "loading")
    );
    if (!this.document) throw new Error("The page could not be shown.");
    for (const element of this.document.querySelectorAll(`[${NUMBER}]`)) {
      this.#elements.set(Number(element.getAttribute(NUMBER)), element);
    }
    this.document.documentElement.append(h("style", {}, STYLES));
    this.#hideOverlays();
    this.frame.addEventListener("load", () => this.#hideOverlays());
  }

  /** A cookie notice cannot be clicked away here. What holds most of the text is the page itself. */
  #hideOverlays() {
    const length = (/** @type {Element} */ element) => element.textContent?.length ?? 0;
    const half = length(this.document.body) / 2;
    const fixed = [...this.#elements.values()].filter((one) => getComputedStyle(one).position === "fixed");
    for (const element of fixed) element.toggleAttribute(`${NUMBER}-hidden`, length(element) < half);
  }

  /**
   * Give these elements a mark, and take it from all others.
   * @param {"row" | "field" | "link" | "next" | "shown"} kind
   * @param {number[][]} groups each gets the next colour
   */
  mark(kind, ...groups) {
    for (const element of this.#marked.get(kind) ?? []) element.removeAttribute(`${NUMBER}-${kind}`);
    const marked = groups.flatMap((numbers, index) => {
      const found = numbers.flatMap((number) => this.#elements.get(number) ?? []);
      for (const element of found) element.setAttribute(`${NUMBER}-${kind}`, String(index));
      return found;
    });
    this.#marked.set(kind, marked);
  }

  /** @param {number[]} numbers */
  reveal(numbers) {
    this.mark("shown", numbers);
    const first = this.#elements.get(numbers[0]);
    if (first) this.scrollTo(first);
  }

  /** @param {Element} element */
  scrollTo(element) {
    element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * The value under a point. A card is often covered by an empty link, which is looked through.
   * @param {number} x
   * @param {number} y
   */
  valueAt(x, y) {
    const stack = this.document.elementsFromPoint(x, y).filter((one) => one.matches(`body [${NUMBER}]`));
    const isEmpty = (/** @type {Element} */ one) => !one.textContent?.trim() && one.localName !== "img";
    const beneath = stack.find((one) => !isEmpty(one));
    const covers = beneath && !beneath.contains(stack[0]) && isValue(beneath);
    const found = covers ? beneath : stack[0];
    return found?.closest("svg") ?? found ?? null;
  }

  /** Every value that can be seen, in the page's order. */
  values() {
    return [...this.#elements.values()].filter((one) => isValue(one) && one.getClientRects().length > 0);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} left
   * @param {number} top
   */
  scrollAt(x, y, left, top) {
    for (let one = this.document.elementFromPoint(x, y); one; one = one.parentElement) {
      if (!/auto|scroll/.test(getComputedStyle(one).overflow) || one === this.document.documentElement)
        continue;
      const before = [one.scrollLeft, one.scrollTop].join();
      one.scrollBy(left, top);
      if (before !== [one.scrollLeft, one.scrollTop].join()) return;
    }
    this.frame.contentWindow?.scrollBy(left, top);
  }
}

/**
 * A place in COLOURS. The linked pages' fields count from the end, so a new field changes no other's colour.
 * @param {import("./types.js").View} view
 * @param {import("./types.js").Field} field
 */
export function colourOf(view, field) {
  const place =
    view.fields.filter((one) => one.is_linked === field.is_linked).indexOf(field) % COLOURS.length;
  return field.is_linked ? COLOURS.length - 1 - place : place;
}

/** @param {Element} element */
function isValue(element) {
  const hasText = [...element.childNodes].some(
    (node) => node.nodeType === Node.TEXT_NODE && node.textContent?.trim(),
  );
  return hasText || element.localName === "img";
}

/** @param {Element} element */
export function numberOf(element) {
  return Number(element.getAttribute(NUMBER));
}

/**
 * The element and those around it, the nearest first.
 * @param {Element} element
 * @returns {Element[]}
 */
export function lineage(element) {
  const parent = element.parentElement?.closest(`body [${NUMBER}]`);
  return [element, ...(parent ? lineage(parent) : [])];
}

/** @param {Element} element */
export function textOf(element) {
  const text = element.textContent?.replace(/\s+/g, " ").trim() || element.getAttribute("alt");
  return (text || (element.localName === "img" ? "A picture" : "No text")).slice(0, 120);
}
