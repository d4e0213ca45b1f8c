/** The fields, each with its name, type, place and a way to remove it. */
import { actionButton, toast } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { messageOf } from "../lib/states.js";
import { typeSelect } from "./field-types.js";
import { toolButton } from "./pick-menu.js";
import { COLOURS, colourOf } from "./still-page.js";

/** @typedef {import("./types.js").Field} Field */
/** @typedef {import("./session.js").PickerSession} PickerSession */

/**
 * @param {import("./types.js").View} view
 * @param {Field} field
 */
export function swatch(view, field) {
  const element = h("span", { class: "swatch" });
  element.style.background = COLOURS[colourOf(view, field)];
  return element;
}

/** @param {PickerSession} session */
export function fieldsSection(session) {
  const { view } = session;
  if (view.fields.length > 0 || view.follows) {
    return h("section", {}, h("h2", {}, "Fields"), fieldList(session, false));
  }
  if (view.total > 0)
    return h(
      "section",
      {},
      h("h2", {}, "This is data"),
      h("p", { class: "muted" }, "Its rows are kept whole."),
    );
  return h(
    "section",
    {},
    h("h2", {}, "Click a value in the page"),
    h(
      "p",
      { class: "muted" },
      "A title or a price, say. The same value of every other row is found for you.",
    ),
    h(
      "div",
      { class: "actions" },
      actionButton("Suggest fields", () => session.edit({ action: "suggest_fields" })),
    ),
  );
}

/**
 * @param {PickerSession} session
 * @param {boolean} isLinked whether to list the fields of the rows' pages, or those of the first page
 */
export function fieldList(session, isLinked) {
  const own = session.view.fields.filter((field) => field.is_linked === isLinked);
  return h(
    "ul",
    { class: "field-list" },
    own.map((field, place) => fieldItem(session, field, place, own.length)),
  );
}

/**
 * @param {PickerSession} session
 * @param {Field} field
 * @param {number} place
 * @param {number} count
 */
function fieldItem(session, field, place, count) {
  const index = session.view.fields.indexOf(field);
  const input = h("input", {
    value: field.name,
    "aria-label": `Name of ${field.name}`,
    "data-key": `name ${index}`,
  });
  const select = typeSelect(field.type, {
    "aria-label": `Type of ${field.name}`,
    "data-key": `type ${index}`,
  });
  let { name } = field;

  /** @param {string} action @param {Partial<import("./types.js").Edit>} [more] */
  const edit = (action, more) => session.edit({ action, name, ...more });
  /** @param {unknown} error */
  function takeBack(error) {
    [name, input.value, select.value] = [field.name, field.name, field.type];
    toast(messageOf(error), "bad");
  }
  input.addEventListener("change", () => {
    edit("rename_field", { to: input.value }).catch(takeBack);
    name = input.value.trim(); // the click that ended the typing may be on one of this field's controls
  });
  select.addEventListener("change", () => edit("retype_field", { type: select.value }).catch(takeBack));

  /** @param {"up" | "down"} way @param {number} to */
  const move = (way, to) =>
    toolButton(way, `Move ${name} ${way}`, () => edit("move_field", { place: to }), {
      disabled: to < 0 || to >= count,
      "data-key": `${way} ${name}`,
    });
  const remove = toolButton("trash", `Remove ${name}`, () => edit("remove_field"), {
    "data-key": `remove ${index}`,
  });
  return h(
    "li",
    {},
    swatch(session.view, field),
    input,
    select,
    move("up", place - 1),
    move("down", place + 1),
    remove,
  );
}
