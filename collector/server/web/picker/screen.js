/** `#/pick` asks for an address, `#/pick?url=` picks from that page, and `#/pick?spider=` reopens a spider. */
import { ApiError, path } from "../lib/api.js";
import { fill, h, loadStyles } from "../lib/dom.js";
import { navigate, reload } from "../lib/router.js";
import { errorState, loadingState } from "../lib/states.js";
import { PickerSession } from "./session.js";
import { Workspace } from "./workspace.js";

const STEPS = [
  ["Click what you want", "Click a title or a price. The same value of every row lights up."],
  ["Check the table", "See the records at once, and add the next pages and each row’s own page."],
  ["Save and run", "Get an Excel or CSV file, now or on a schedule."],
];

/** @param {import("../lib/router.js").Screen} screen */
export async function show(screen) {
  const { root, query, signal, setTitle } = screen;
  const [url, spider] = [query.get("url"), query.get("spider")];
  setTitle(spider ? `Pick for ${spider}` : "New spider");
  await loadStyles("/app/picker/picker.css");
  if (!url && !spider) return showWelcome(root);

  root.classList.add("wide", "picking");
  const heading = spider
    ? h("h1", {}, h("a", { href: path`#/spiders/${spider}` }, spider))
    : addressForm(url ?? "");
  const toolbar = h("div", { class: "toolbar" }, heading);
  fill(root, toolbar, loadingState("Fetching the page…"));
  try {
    new Workspace(
      screen,
      await PickerSession.open(spider ? { spider } : { url: url ?? "" }, signal),
      heading,
    );
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === 0) throw error;
    const failure = errorState(
      error,
      reload,
      error.status === 502 ? "The page could not be fetched" : "This cannot be opened",
    );
    if (spider && error.status !== 404)
      failure.append(h("a", { href: path`#/spiders/${spider}/edit` }, "Open it in the editor"));
    fill(root, toolbar, failure);
  }
}

/** @param {HTMLElement} root */
function showWelcome(root) {
  const form = addressForm("");
  const steps = STEPS.map(([title, text]) =>
    h("li", {}, h("h2", {}, title), h("p", { class: "muted" }, text)),
  );
  const lead = h(
    "p",
    { class: "muted" },
    "Give the address of a page with a list: products, jobs, news, a table.",
  );
  fill(
    root,
    h(
      "div",
      { class: "welcome" },
      h("h1", {}, "What do you want to collect?"),
      lead,
      form,
      h("ol", {}, steps),
    ),
  );
  form.querySelector("input")?.focus();
}

/** @param {string} url */
function addressForm(url) {
  const input = h("input", {
    value: url,
    required: true,
    inputmode: "url",
    spellcheck: "false",
    placeholder: "https://example.com/news",
    "aria-label": "Address of the page",
  });
  const form = h("form", { class: "address-form" }, input, h("button", { class: !url && "primary" }, "Open"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const isOpen = input.value.trim() === url && form.closest(".picker");
    if (!isOpen) navigate(path`#/pick?url=${input.value.trim()}`);
  });
  return form;
}
