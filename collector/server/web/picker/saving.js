/** Saves the picked spider. A reopened one is replaced only if its file has not changed meanwhile. */
import { api, path } from "../lib/api.js";
import { confirm, toast } from "../lib/dialogs.js";
import { field, h } from "../lib/dom.js";

/**
 * @param {import("./session.js").PickerSession} session
 * @returns {Promise<string | null>} the address to go to, if it was saved
 */
export async function save(session) {
  await session.settled();
  const old = "spider" in session.source ? session.source.spider : null;
  const name = h("input", { value: old ?? nameFor(session.view.url), required: true, autofocus: true });
  const run = h("input", { type: "checkbox", checked: true });
  const hint = old && "Give another name to keep the old spider as it is.";
  const body = [field("Name", name, hint), h("label", { class: "choice" }, run, "Run it now")];
  let saved = "";

  async function onSubmit() {
    saved = name.value.trim();
    /** @type {Record<string, string>} */
    const headers = saved === old ? { "If-Match": session.etag ?? "*" } : { "If-None-Match": "*" };
    await api(path`/api/spiders/${saved}`, { method: "PUT", yaml: session.view.yaml, headers });
  }

  const asked = confirm({ title: "Save the spider", body, action: "Save", onSubmit });
  name.select();
  if (!(await asked)) return null;
  toast(`Saved ${saved}.`);
  if (!run.checked) return path`#/spiders/${saved}`;
  const started = await api(path`/api/spiders/${saved}/runs`, { json: {} }).catch((error) => {
    toast(`Saved, but not started. ${error.message}`, "bad");
  });
  return started ? path`#/spiders/${saved}/runs/${started.run}` : path`#/spiders/${saved}`;
}

/** @param {string} url */
function nameFor(url) {
  const { hostname, pathname } = new URL(url);
  const site = /[a-z]/.test(hostname) ? hostname.replace(/^www\./, "").split(".")[0] : "";
  const part = pathname.split(/[/.]/).find((one) => /^[a-z][\w-]{1,24}$/i.test(one));
  return [site, part].filter(Boolean).join("-").slice(0, 50) || "my-spider";
}
