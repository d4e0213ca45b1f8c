/** A small bar chart of the records in a spider's last runs. */
import { svg } from "../lib/dom.js";
import { number } from "../lib/format.js";

const BARS = 10;
const STEP = 8;
const HEIGHT = 26;

/** @param {number[]} counts oldest first */
export function trendChart(counts) {
  const shown = counts.slice(-BARS);
  const most = Math.max(1, ...shown);
  const bars = shown.map((count, index) => {
    const height = Math.max(2, (HEIGHT * count) / most);
    return svg("rect", { x: index * STEP, y: HEIGHT - height, width: STEP - 2, height, rx: 1.5 });
  });
  const title = svg("title", {});
  title.textContent = `Records in the last runs: ${shown.map(number).join("; ")}`;
  return svg(
    "svg",
    { class: "trend", role: "img", width: shown.length * STEP, height: HEIGHT },
    title,
    ...bars,
  );
}
