/**
 * The spider that is being picked: its versions, for undo, and the server's view of the current one.
 * The versions are kept in the tab's storage, so neither a reload nor a restart of the server loses them.
 */
import { ApiError, api, path, request } from "../lib/api.js";

/** @typedef {import("./types.js").View} View */
/** @typedef {import("./types.js").Edit} Edit */
/** @typedef {import("./types.js").Doubt} Doubt */
/** @typedef {{url: string} | {spider: string}} Source */
/** @typedef {{yaml: string, browser: boolean, pagerDoubts: Doubt[]}} Version */
/** @typedef {{versions: Version[], at: number, etag: string | null, dismissed: string[]}} History */

const MAX_VERSIONS = 100;
const PAGING_ACTIONS = ["find_next", "pick_next", "scroll_for_more", "remove_next"];

export class PickerSession extends EventTarget {
  /** @type {History} */
  #history;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #key;
  #signal;
  /** @type {string | null} what the server is doing, while it is */
  activity = null;

  /**
   * @param {Source} source
   * @param {AbortSignal} signal
   */
  static async open(source, signal) {
    const key = `picker ${JSON.stringify(source)}`;
    /** @type {History} */
    const fresh = { versions: [], at: 0, etag: null, dismissed: [] };
    const history = JSON.parse(sessionStorage.getItem(key) ?? "null") ?? fresh;
    if (history === fresh && "spider" in source) {
      fresh.etag = (await request(path`/api/spiders/${source.spider}`, { signal })).headers.get("ETag");
    }
    const view = await openDraft(source, history.versions[history.at], signal);
    if (history === fresh) fresh.versions.push({ yaml: view.yaml, browser: view.browser, pagerDoubts: [] });
    signal.addEventListener("abort", () => sessionStorage.removeItem(key));
    const session = new PickerSession(source, view, history, key, signal);
    if (history === fresh && "url" in source && view.total > 0) session.#findNext(); // data has its rows already
    return session;
  }

  /**
   * @param {Source} source
   * @param {View} view
   * @param {History} history
   * @param {string} key
   * @param {AbortSignal} signal
   */
  constructor(source, view, history, key, signal) {
    super();
    this.source = source;
    this.view = view;
    this.#history = history;
    this.#key = key;
    this.#signal = signal;
  }

  get #version() {
    return this.#history.versions[this.#history.at];
  }

  get etag() {
    return this.#history.etag;
  }

  get canUndo() {
    return this.#history.at > 0;
  }

  get canRedo() {
    return this.#history.at < this.#history.versions.length - 1;
  }

  get doubts() {
    const all = [...this.view.doubts, ...this.#version.pagerDoubts];
    return all.filter((doubt) => !this.#history.dismissed.includes(doubt.message));
  }

  /** @param {Doubt} doubt */
  dismiss(doubt) {
    this.#history.dismissed.push(doubt.message);
    this.#changed();
  }

  /**
   * What an edit would give, without making it.
   * @param {Edit} edit
   */
  preview(edit) {
    return this.#inTurn("Reading…", () => this.#send(this.#version, this.view.link, edit));
  }

  /**
   * @param {Edit} edit
   * @param {{joinsLast?: boolean}} [options] whether one undo takes back this edit and the one before
   */
  edit(edit, { joinsLast = false } = {}) {
    const isPaging = PAGING_ACTIONS.includes(edit.action);
    return this.#inTurn(isPaging ? "Trying the next page…" : "Reading…", async () => {
      const before = this.view;
      const view = await this.#send(this.#version, before.link, edit);
      const isOfPager = (/** @type {Doubt} */ doubt) => isPaging && /pager|second_page/.test(doubt.kind);
      const pagerDoubts = isPaging ? view.doubts.filter(isOfPager) : this.#version.pagerDoubts;
      this.view = { ...view, doubts: view.doubts.filter((doubt) => !isOfPager(doubt)) };
      if (edit.action === "exclude_row") {
        const wanted = view.doubts.filter((doubt) => doubt.kind === "rows_left_out");
        this.#history.dismissed.push(...wanted.map((doubt) => doubt.message));
      }
      this.#push({ ...this.#version, yaml: view.yaml, pagerDoubts }, joinsLast || view.yaml === before.yaml);
      if (view.is_list && !before.is_list && !view.pagination) this.#findNext();
    });
  }

  /** @param {string | null} link a row's, or null for the first page */
  showPage(link) {
    return this.#inTurn("Opening the page…", async () => {
      this.view = await this.#send(this.#version, link);
    });
  }

  /** @param {boolean} browser */
  useBrowser(browser) {
    return this.#inTurn("Loading the page again…", async () => {
      this.view = await openDraft(this.source, { ...this.#version, browser }, this.#signal);
      this.#push({ yaml: this.view.yaml, browser, pagerDoubts: [] }, false);
    });
  }

  /** @param {-1 | 1} step back to undo, forward to redo */
  travel(step) {
    return this.#inTurn("Reading…", async () => {
      const version = this.#history.versions[this.#history.at + step];
      if (!version) return;
      this.view = await (version.browser === this.view.browser
        ? this.#send(version, this.view.link)
        : openDraft(this.source, version, this.#signal));
      this.#history.at += step;
    });
  }

  #findNext() {
    this.edit({ action: "find_next" }, { joinsLast: true }).catch(() => {}); // the user can still pick it
  }

  /** Wait for the edits that are under way. */
  async settled() {
    while (this.activity) await this.#last;
  }

  /**
   * @param {Version} version
   * @param {boolean} replacesLast
   */
  #push(version, replacesLast) {
    const { versions, at } = this.#history;
    const kept = [...versions.slice(0, replacesLast ? at : at + 1), version];
    if (kept.length > MAX_VERSIONS) kept.splice(1, 1);
    Object.assign(this.#history, { versions: kept, at: kept.length - 1 });
  }

  /**
   * Each edit starts from the text that the one before it gave.
   * @template T
   * @param {string} activity
   * @param {() => Promise<T>} task
   */
  #inTurn(activity, task) {
    const result = this.#last.then(async () => {
      this.activity = activity;
      this.dispatchEvent(new Event("activity"));
      const before = this.view;
      try {
        return await task();
      } finally {
        this.activity = null;
        this.dispatchEvent(new Event("activity"));
        if (this.view !== before) this.#changed();
      }
    });
    this.#last = result.catch(() => {});
    return result;
  }

  /**
   * @param {Version} version
   * @param {string | null} link
   * @param {Edit} [edit]
   * @returns {Promise<View>}
   */
  async #send(version, link, edit) {
    const options = { json: { yaml: version.yaml, link, edit }, signal: this.#signal };
    try {
      return await api(path`/api/picker/drafts/${this.view.draft}/edits`, options);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    }
    this.view = await openDraft(this.source, version, this.#signal);
    // The page may have changed, and with it the numbers of its elements.
    if (edit?.element !== undefined) throw new Error("The page had to be loaded again. Click once more.");
    return api(path`/api/picker/drafts/${this.view.draft}/edits`, options);
  }

  #changed() {
    if (this.#signal.aborted) return;
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(this.#history));
    } catch {
      sessionStorage.removeItem(this.#key); // the storage is full, and an older state would mislead
    }
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * @param {Source} source
 * @param {Version | undefined} version
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
function openDraft(source, version, signal) {
  const json = { ...source, yaml: version?.yaml, browser: version?.browser };
  return api("/api/picker/drafts", { json, signal });
}
