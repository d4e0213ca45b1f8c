/** Numbers and times as people say them. */
import { h } from "./dom.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} value */
export function number(value) {
  return value.toLocaleString();
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return "under 1 s";
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** @param {string} iso */
export function dateTime(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} iso */
function fromNow(iso) {
  const seconds = (Date.parse(iso) - Date.now()) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en", { numeric: "always" }).format(
    Math.round(seconds / unit[1]),
    unit[0],
  );
}

/**
 * "5 minutes ago" or "in 2 hours", with the exact time as its tooltip.
 * @param {string} iso
 */
export function relativeTime(iso) {
  return h("time", { datetime: iso, title: dateTime(iso) }, fromNow(iso));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) time.textContent = fromNow(time.dateTime);
}, 20_000);

/**
 * A mistake's message follows its line number, and so begins in lower case.
 * @param {string} text
 */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
