/** A text area with line numbers, in which lines can be marked as wrong. */
import { fill, h } from "../lib/dom.js";

/**
 * Tab moves on, as everywhere else: YAML has no use for it.
 * @param {string} label
 * @param {() => void} onInput
 */
export function codeBox(label, onInput) {
  const plain = { spellcheck: "false", autocapitalize: "off", autocomplete: "off", wrap: "off" };
  const area = h("textarea", { "aria-label": label, ...plain });
  const lines = h("div", { class: "line-numbers", "aria-hidden": "true" });
  /** @type {(number | null)[]} */
  let marked = [];

  function drawLines() {
    const numbers = area.value.split("\n").map((_, index) => index + 1);
    fill(
      lines,
      numbers.map((number) => h("div", { class: marked.includes(number) && "wrong" }, h("span", {}, number))),
    );
    lines.scrollTop = area.scrollTop;
  }

  area.addEventListener("scroll", () => {
    lines.scrollTop = area.scrollTop;
  });
  area.addEventListener("input", () => {
    drawLines();
    onInput();
  });
  area.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak") return;
    const line = area.value.slice(0, area.selectionStart).split("\n").at(-1) ?? "";
    const indent = line.slice(0, line.length - line.trimStart().length);
    if (!indent) return;
    event.preventDefault();
    document.execCommand("insertText", false, `\n${indent}`); // unlike setting the value, this can be undone
  });

  return {
    element: h("div", { class: "code-box" }, lines, area),
    text: () => area.value,

    /** @param {string} text */
    setText(text) {
      area.value = text;
      drawLines();
    },

    /** @param {(number | null)[]} numbers */
    mark(numbers) {
      marked = numbers;
      area.ariaInvalid = String(numbers.length > 0);
      drawLines();
    },

    /**
     * @param {number} line
     * @param {number} column
     */
    goTo(line, column) {
      const before = area.value.split("\n").slice(0, line - 1);
      const offset = before.reduce((sum, text) => sum + text.length + 1, column - 1);
      area.setSelectionRange(offset, offset);
      area.focus();
      area.scrollTop = (line - 5) * lines.children[0].getBoundingClientRect().height;
    },
  };
}
