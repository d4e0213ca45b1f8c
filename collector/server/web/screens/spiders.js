/** The folder's spiders. */
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";

/** @param {import("../lib/router.js").Screen} screen */
export async function show({ root, signal, setTitle }) {
  setTitle("Spiders");
  /** @type {{name: string}[]} */
  const spiders = await api("/api/spiders", { signal });
  root.append(h("h1", {}, "Spiders"), ...spiders.map((spider) => h("p", {}, spider.name)));
}
