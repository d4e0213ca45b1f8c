/** Cron lines, to and from the choices that the schedule dialog offers. */

/** @typedef {{repeat: string, time: string, weekday: string, day: string, cron: string}} Choices */

export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** @type {Record<string, {label: string, line: string}>} M, H, D and W stand for the chosen values. */
export const REPEATS = {
  never: { label: "Only when I ask", line: "" },
  quarterly: { label: "Every 15 minutes", line: "*/15 * * * *" },
  hourly: { label: "Every hour", line: "0 * * * *" },
  daily: { label: "Every day", line: "M H * * *" },
  weekdays: { label: "Every weekday", line: "M H * * 1-5" },
  weekly: { label: "Every week", line: "M H * * W" },
  monthly: { label: "Every month", line: "M H D * *" },
  custom: { label: "By a cron line", line: "" },
};

/**
 * @param {string} cron
 * @returns {Choices}
 */
export function toChoices(cron) {
  const defaults = { repeat: cron ? "custom" : "never", time: "07:00", weekday: "1", day: "1", cron };
  for (const [repeat, { line }] of Object.entries(REPEATS)) {
    const pattern = line.replaceAll("*", "\\*").replace(/[MHDW]/g, "(?<$&>\\d{1,2})");
    const match = new RegExp(`^${pattern}$`).exec(cron.trim());
    if (!match) continue;
    const { M = "0", H = "7", D = "1", W = "1" } = match.groups ?? {};
    const time = `${H.padStart(2, "0")}:${M.padStart(2, "0")}`;
    return { repeat, time, weekday: String(Number(W) % 7), day: D, cron };
  }
  return defaults;
}

/** @param {Choices} choices */
export function toCron({ repeat, time, weekday, day, cron }) {
  if (repeat === "custom") return cron.trim();
  const [H, M] = time.split(":").map(Number);
  /** @type {Record<string, string | number>} */
  const values = { M, H, D: day, W: weekday };
  return REPEATS[repeat].line.replace(/[MHDW]/g, (name) => String(values[name]));
}

/** @param {string | null} schedule a cron line */
export function describeSchedule(schedule) {
  const { repeat, time, weekday, day, cron } = toChoices(schedule ?? "");
  if (repeat === "custom") return `By the cron line ${cron}`;
  if (repeat === "weekly") return `Every ${WEEKDAYS[Number(weekday)]} at ${time}`;
  if (repeat === "monthly") return `On day ${day} of each month at ${time}`;
  const { label, line } = REPEATS[repeat];
  return line.includes("H") ? `${label} at ${time}` : label;
}
