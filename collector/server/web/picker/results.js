/** Under the page: the records, and the spider that gives them. */
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { recordsTable, table, valueView } from "../lib/records.js";
import { swatch } from "./field-list.js";

/** @typedef {import("./types.js").View} View */
/** @typedef {import("./types.js").Row} Row */

const MAX_ROWS = 200;

/**
 * @param {View} view
 * @param {(row: Row) => void} onRow
 */
export function recordsPane(view, onRow) {
  if (view.fields.length === 0 && view.total > 0 && !view.follows) {
    const whole = view.rows.slice(0, MAX_ROWS).map((row) => row.record); // data, kept as it is
    return [h("h2", {}, counted(view.total, "record")), recordsTable(whole)];
  }
  if (view.fields.length === 0) {
    const waiting = h("div", { class: "table-box waiting" }, "The records appear here as you pick values.");
    return [h("h2", {}, "Records"), waiting];
  }
  const align = (/** @type {import("./types.js").Field} */ field) => field.type === "number" && "number";
  const headers = view.fields.map((field) =>
    h("th", { scope: "col", class: align(field) }, swatch(view, field), field.name),
  );
  const rows = view.rows.slice(0, MAX_ROWS).map((row) => {
    const values = new Map(Object.entries(row.record));
    const later = () => h("em", { class: "muted" }, "when it runs");
    const cells = view.fields.map((field) => {
      const isLater = field.is_linked && row.link && !row.is_fetched;
      return h("td", { class: align(field) }, isLater ? later() : valueView(values.get(field.name)));
    });
    return h("tr", { onclick: () => onRow(row) }, cells);
  });
  const cut = view.total > MAX_ROWS ? `, of which the first ${MAX_ROWS} are shown` : "";
  const heading = h("h2", {}, counted(view.total, "record"), h("small", {}, ` on this page${cut}`));
  return [heading, table("Records", headers, rows)];
}

/** @param {string} yaml */
export function yamlLines(yaml) {
  return yaml.split(/(?<=\n)/).map((line) => {
    const [, code, comment] = /^(\s*(?=#)|[^#]*(?= {2}# )|.*)(.*)$/s.exec(line) ?? ["", line, ""];
    return [code, h("span", { class: "muted" }, comment)];
  });
}
