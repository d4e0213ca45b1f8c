/** The types that a field can have, in the user's words. */
import { h } from "../lib/dom.js";

const TYPES = {
  text: "Text",
  number: "Number",
  date: "Date",
  date_day_first: "Date, day first",
  date_month_first: "Date, month first",
  link: "Link",
  image: "Image",
  file: "File to download",
};

/**
 * @param {string} current
 * @param {Record<string, string | ((event: any) => unknown)>} attributes
 */
export function typeSelect(current, attributes) {
  const options = Object.entries(TYPES).map(([value, label]) =>
    h("option", { value, selected: value === current }, label),
  );
  return h("select", attributes, options);
}
