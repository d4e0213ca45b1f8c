/** What was added, removed and changed since the last good run. */
import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { loadInto } from "../lib/live.js";
import { recordsTable, table, valueView } from "../lib/records.js";
import { badge, emptyState } from "../lib/states.js";

/** @import {ScrapedRecord} from "../lib/records.js" */
/** @typedef {{record: ScrapedRecord, key: string[], fields: {name: string, before: unknown, after: unknown}[]}} Change */
/** @typedef {{baseline: number} & Record<keyof typeof KINDS, {total: number, changes: Change[]}>} Changes */

const KINDS = /** @type {const} */ ({
  changed: { title: "Changed", tone: "info" },
  added: { title: "New", tone: "good" },
  removed: { title: "Gone", tone: "bad" },
  unknown: { title: "Not checked", tone: "neutral" },
});

/** @param {import("../screens/run.js").TabContext} context */
export function changesTab({ element, address, signal }) {
  let shown = "";
  return (/** @type {import("../lib/types.js").Report} */ report) => {
    const state = `${report.status} ${report.ended}`;
    if (state === shown) return;
    shown = state;
    if (report.status !== "completed" && report.status !== "limited") {
      fill(element, emptyState("Not known yet", "Changes are worked out when the run has ended."));
    } else if (report.baseline) {
      loadInto(
        element,
        async () => changesView(await api(`${address}/changes`, { signal })),
        "Comparing the runs…",
      );
    } else {
      fill(
        element,
        emptyState(
          "Nothing to compare with",
          "Changes show once there is an earlier good run of the same pages.",
        ),
      );
    }
  };
}

/** @param {Changes} found */
function changesView(found) {
  const kinds = /** @type {(keyof typeof KINDS)[]} */ (Object.keys(KINDS)).filter(
    (kind) => found[kind].total,
  );
  if (!kinds.length) return emptyState("No changes", `The records are the same as in run ${found.baseline}.`);
  const totals = kinds.map((kind) =>
    badge(KINDS[kind].tone, `${number(found[kind].total)} ${KINDS[kind].title.toLowerCase()}`),
  );
  const sections = kinds.map((kind) => {
    const { total, changes } = found[kind];
    return h(
      "section",
      { class: "stack close", "aria-label": KINDS[kind].title },
      h("h2", {}, KINDS[kind].title),
      kind === "unknown" &&
        h("p", { class: "muted" }, "Their pages failed or were not reached, so they may still be there."),
      kind === "changed" ? changedTable(changes) : recordsTable(changes.map(({ record }) => record)),
      total > changes.length && h("small", {}, `These are the first ${changes.length} of ${number(total)}.`),
    );
  });
  return [h("div", { class: "actions" }, `Since run ${found.baseline}:`, totals), sections];
}

/** @param {Change[]} changes */
function changedTable(changes) {
  const rows = changes.flatMap(({ record, key, fields }) =>
    fields.map(({ name, before, after }) => {
      const cells = [key.map((field) => record[field]).join(", "), name, before, after];
      return h(
        "tr",
        {},
        cells.map((value) => h("td", {}, valueView(value))),
      );
    }),
  );
  return table("Changed values", ["Record", "Field", "Before", "Now"], rows);
}
