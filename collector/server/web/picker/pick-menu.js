/** What opens beside a clicked value: its name and type as a field, and what else can be done with it. */
import { actionButton } from "../lib/dialogs.js";
import { field, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { messageOf, prose } from "../lib/states.js";
import { typeSelect } from "./field-types.js";
import { lineage, numberOf, textOf } from "./still-page.js";

/** @typedef {import("./types.js").View} View */
/** @typedef {import("./types.js").Edit} Edit */
/** @typedef {import("./session.js").PickerSession} PickerSession */

/**
 * @typedef {object} MenuHost
 * @property {(view: View) => void} preview shows what the field would give
 * @property {(element: Element) => void} pick opens the menu of another element
 * @property {() => void} close
 */

const MAX_FILLS = 3;
const MAX_TRIMMED = 2000;
const TYPING_MS = 400;

/**
 * @param {PickerSession} session
 * @param {Element} element
 * @param {MenuHost} host
 */
export function pickMenu(session, element, host) {
  const alike = lineage(element).filter((one) => one === element || hasSameText(one, element));
  const own = session.view.fields.find((one) => alike.some((part) => one.elements.includes(numberOf(part))));
  const isLink = Boolean(element.closest("a[href]"));
  const around = lineage(element).find((one) => !hasSameText(one, element));
  const heading = h(
    "div",
    { class: "picked" },
    h("strong", {}, textOf(element)),
    around && toolButton("up", "Take what is around it", () => host.pick(around)),
    toolButton("close", "Close", host.close),
  );
  const known =
    own &&
    h(
      "p",
      { class: "muted" },
      `This is the field ${own.name}.`,
      isLink ? " Add its link too?" : " Add it again?",
    );
  const form = fieldForm(session, element, own && isLink ? "link" : undefined, host);
  const others = h("div", { class: "other-actions" }, otherActions(session, element, host));
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && host.close();
  const attributes = {
    class: "pick-menu stack",
    role: "dialog",
    "aria-label": "The picked value",
    onkeydown,
  };
  return h("div", attributes, heading, known, form, others);
}

/**
 * @param {import("../lib/icons.js").IconName} name
 * @param {string} label
 * @param {() => unknown} action
 * @param {Record<string, string | boolean>} [attributes]
 */
export function toolButton(name, label, action, attributes = {}) {
  return actionButton(icon(name), action, {
    class: "quiet icon-only",
    title: label,
    "aria-label": label,
    ...attributes,
  });
}

/**
 * The field is shown at once, under a suggested name, and is kept when the form is sent.
 * @param {PickerSession} session
 * @param {Element} element
 * @param {string | undefined} type left to the server until the user chooses one
 * @param {MenuHost} host
 */
function fieldForm(session, element, type, host) {
  const name = h("input", { name: "name", autocomplete: "off", spellcheck: "false", maxlength: 100 });
  const select = typeSelect(type ?? "text", { name: "type" });
  const result = h("p", { class: "result", role: "status" }, "Looking for more like it…");
  const add = h("button", { class: "primary" }, icon("plus"), "Add field");
  const inputs = h("div", { class: "pair" }, field("Name", name), field("Type", select));
  const whole = element.textContent?.replace(/\s+/g, " ").trim() ?? "";
  const part = h("input", { value: whole, spellcheck: "false" });
  const trimming = h(
    "details",
    {},
    h("summary", {}, "Only a part of this text"),
    field("Delete what you don’t want", part),
  );
  const canTrim = whole.length <= MAX_TRIMMED && /[\s:/,]/.test(whole);
  const form = h(
    "form",
    { class: "stack" },
    inputs,
    canTrim && trimming,
    h("div", { class: "pair end" }, result, add),
  );
  const wanted = () => (part.value === whole ? undefined : part.value);
  const edit = () => ({ action: "add_field", element: numberOf(element), type, part: wanted() });
  let typing = 0;
  let suggested = "";

  /** @param {() => Promise<unknown>} task */
  async function reporting(task) {
    try {
      await task();
      result.classList.remove("bad");
    } catch (error) {
      result.classList.add("bad");
      fill(result, prose(messageOf(error)));
    }
  }

  async function preview() {
    const view = await session.preview(edit());
    const added = view.fields.find((one) => !session.view.fields.some((old) => old.name === one.name));
    if (!added || !form.isConnected) return;
    if (name.value === suggested) {
      name.value = added.name;
      if (document.activeElement === name) name.select();
    }
    suggested = added.name;
    select.value = type ?? added.type;
    fill(result, summary(view, added));
    host.preview(view);
  }

  select.addEventListener("change", () => {
    type = select.value;
    reporting(preview);
  });
  part.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => form.isConnected && reporting(preview), TYPING_MS);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (add.ariaBusy) return;
    add.ariaBusy = "true";
    await reporting(() => session.edit({ ...edit(), name: name.value.trim() || undefined }));
    add.ariaBusy = null;
  });
  reporting(preview);
  return form;
}

/**
 * @param {View} view
 * @param {import("./types.js").Field} added
 */
function summary(view, added) {
  if (added.is_shared) return "Outside the rows, so the same in every record.";
  const rows = added.is_linked ? view.rows.filter((row) => row.is_fetched) : view.rows;
  const found = rows.filter((row) => hasValue(row.record[added.name])).length;
  if (!added.is_linked && !view.is_list)
    return found ? "Found once on this page." : "It gives no value as this type.";
  const all = counted(rows.length, added.is_linked ? "sample page" : "row");
  return found === rows.length ? `Found in ${all}.` : `Found in ${found} of ${all}.`;
}

/**
 * @param {Element} one
 * @param {Element} other
 */
function hasSameText(one, other) {
  return textOf(one) === textOf(other);
}

/** @param {unknown} value */
function hasValue(value) {
  return value != null && String(value) !== "";
}

/**
 * @param {PickerSession} session
 * @param {Element} picked
 * @param {MenuHost} host
 */
function otherActions(session, picked, host) {
  const { view } = session;
  const element = numberOf(picked);
  const around = lineage(picked).map(numberOf);
  const place = view.rows.findIndex((one) => one.elements.some((number) => around.includes(number)));
  const row = view.link ? view.rows.find((one) => one.link === view.link) : view.rows[place];
  const isLink = Boolean(picked.closest("a[href]"));
  const isOutside = !view.link && !row && view.fields.length > 0;

  /** @param {string} label @param {() => Promise<unknown>} action */
  const offer = (label, action) => actionButton(label, () => action().then(host.close), { class: "quiet" });
  /** @param {string} label @param {string} action @param {Partial<Edit>} [more] */
  const offerEdit = (label, action, more) => offer(label, () => session.edit({ action, element, ...more }));

  async function openLink() {
    await session.edit({ action: "follow_link", element });
    await session.showPage(session.view.rows[Math.max(place, 0)].link);
  }

  const own = view.fields.filter((one) => one.is_linked === Boolean(view.link));
  const empty = row ? own.filter((one) => !hasValue(row.record[one.name])).slice(0, MAX_FILLS) : [];
  const canOpen = isLink && !view.link && own.length > 0 && (Boolean(row) || !view.is_list);
  return [
    empty.map(({ name }) => offerEdit(`Use as the missing ${name}`, "fill_field", { name })),
    canOpen && offer("Open this link, and pick there too", openLink),
    row && !view.link && view.total > 1 && offerEdit("Leave this row out", "exclude_row"),
    isOutside && view.is_list && offerEdit("Bring this row in", "include_row"),
    isOutside &&
      (isLink || picked.closest("button")) &&
      offerEdit("This leads to the next page", "pick_next"),
  ];
}
