/** The dialogs for a spider's schedule and notices. The server writes them into its file. */
import { api, path } from "../lib/api.js";
import { confirm } from "../lib/dialogs.js";
import { field, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { REPEATS, toChoices, toCron, WEEKDAYS } from "./cron.js";

/** @typedef {{url: string, when: string[]}} Notice */
/** @typedef {{schedule: {cron: string, zone: string | null} | null, notify: Notice[], etag: string}} Settings */

/** @type {Record<string, string>} */
export const EVENTS = {
  changed: "the records change",
  broken: "it breaks",
  recovered: "it works again",
  always: "any run ends",
};

/**
 * @param {string} name
 * @param {Settings} settings as they were shown
 * @param {Partial<Settings>} changes
 */
async function save(name, settings, changes) {
  const options = {
    method: "PUT",
    json: { ...settings, ...changes },
    headers: { "If-Match": settings.etag },
  };
  await api(path`/api/spiders/${name}/settings`, options).catch((error) => {
    if (error.status === 412) throw new Error("The spider was changed elsewhere. Cancel, and try again.");
    throw new Error(sentence(error.errors?.[0]?.message ?? error.message));
  });
}

/**
 * @param {string[][]} options each a value and its label
 * @param {string} chosen
 */
function select(options, chosen) {
  const items = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", {}, items);
}

/**
 * @param {string} name
 * @param {Settings} settings
 */
export function editSchedule(name, settings) {
  const current = settings.schedule ?? { cron: "", zone: null };
  const choices = toChoices(current.cron);
  const ownZone = current.cron ? (current.zone ?? "") : Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set(["", ownZone, "UTC", ...Intl.supportedValuesOf("timeZone")])];

  const repeats = Object.entries(REPEATS).map(([value, { label }]) => [value, label]);
  const repeat = select(repeats, current.cron ? choices.repeat : "daily");
  const weekday = select(Object.entries(WEEKDAYS), choices.weekday);
  const day = h("input", { type: "number", min: 1, max: 31, required: true, value: choices.day });
  const time = h("input", { type: "time", required: true, value: choices.time });
  const cron = h("input", { required: true, value: choices.cron, placeholder: "30 6 * * 1,4" });
  const zone = select(
    zones.map((id) => [id, id.replaceAll("_", " ") || "The server's own"]),
    ownZone,
  );

  const timed = ["daily", "weekdays", "weekly", "monthly"];
  const rows = [
    { control: weekday, row: field("Day", weekday), repeats: ["weekly"] },
    {
      control: day,
      row: field("Day of the month", day, "A month without that day is skipped."),
      repeats: ["monthly"],
    },
    { control: time, row: field("Time", time), repeats: timed },
    {
      control: cron,
      row: field("Cron line", cron, "Minute, hour, day, month and weekday."),
      repeats: ["custom"],
    },
    { control: zone, row: field("Time zone", zone), repeats: [...timed, "custom"] },
  ];
  function showRows() {
    for (const { control, row, repeats } of rows) {
      control.disabled = !repeats.includes(repeat.value);
      row.hidden = control.disabled;
    }
  }
  repeat.addEventListener("change", showRows);
  showRows();

  function onSubmit() {
    const times = { time: time.value, weekday: weekday.value, day: day.value, cron: cron.value };
    const line = toCron({ repeat: repeat.value, ...times });
    const schedule = line ? { cron: line, zone: (!zone.disabled && zone.value) || null } : null;
    return save(name, settings, { schedule });
  }
  const first = field("How often", repeat, "Spiders run only while Collector is running.");
  return confirm({ title: "Schedule", body: [first, rows.map(({ row }) => row)], action: "Save", onSubmit });
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {Notice} [notice] the one to change; without it, one is added
 */
export function editNotice(name, settings, notice) {
  const url = h("input", {
    required: true,
    value: notice?.url,
    placeholder: "https://…",
    spellcheck: "false",
  });
  const chosen = notice?.when ?? ["changed", "broken", "recovered"];
  const boxes = Object.keys(EVENTS).map((value) =>
    h("input", { type: "checkbox", value, checked: chosen.includes(value) }),
  );
  const labels = boxes.map((box) => h("label", { class: "choice" }, box, EVENTS[box.value]));
  const hint = [
    "A webhook's address, as your chat or automation tool gives it. For e-mail: ",
    h("code", {}, "mailto://user:password@example.com"),
  ];

  function onSubmit() {
    const edited = {
      url: url.value.trim(),
      when: boxes.filter((box) => box.checked).map((box) => box.value),
    };
    if (!edited.when.length) throw new Error("Tick at least one reason to be told.");
    const others = settings.notify.map((each) => (each === notice ? edited : each));
    return save(name, settings, { notify: notice ? others : [...others, edited] });
  }
  const body = [field("Send it to", url, hint), h("fieldset", {}, h("legend", {}, "Tell me when"), labels)];
  return confirm({ title: notice ? "Change the notice" : "Add a notice", body, action: "Save", onSubmit });
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {Notice} notice
 */
export function removeNotice(name, settings, notice) {
  return confirm({
    title: "Remove this notice?",
    body: `Nothing more will be sent to ${destination(notice)}.`,
    action: "Remove",
    danger: true,
    onSubmit: () => save(name, settings, { notify: settings.notify.filter((each) => each !== notice) }),
  });
}

/**
 * The address without its password and path, which may be secret.
 * @param {Notice} notice
 */
export function destination({ url }) {
  const [, scheme, host] = /^(\w+):\/\/(?:.*@)?([^/?]*)/.exec(url) ?? [];
  if (!scheme) return url;
  return /^(http|mailto)s?$/.test(scheme) ? host : scheme;
}
