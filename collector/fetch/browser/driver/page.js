// Runs in every page before the page's own scripts. It watches what the page still has under way (timers,
// requests, changes), so that the driver can read a page as soon as it is quiet, with no fixed wait.
(() => {
  if (window !== window.top) return;
  const {setTimeout, clearTimeout, requestAnimationFrame, MutationObserver} = window;
  const now = performance.now.bind(performance);
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(250)]);
  const CLOCK = /\d+:\d\d(:\d\d)?/g;

  const timers = new Map(); // id to {delay, repeats, since}
  let pending = 0; // requests, and bodies that are being read
  let changedAt = 0;
  let stepBegan = 0;
  let stopped = false;
  let usedDatabase = false;

  // ---- What is under way

  const wrap = (owner, name, around) => {
    const original = owner?.[name];
    if (original) owner[name] = new Proxy(original, {apply: (f, self, args) => around(args, (a = args) => f.apply(self, a), self)});
  };
  const finish = () => {
    pending--;
    changedAt = now();
  };
  const track = (_, call) => {
    if (stopped) return new Promise(() => {});
    const promise = call();
    pending++;
    return promise.finally(finish);
  };
  wrap(window, "fetch", track);
  for (const name of ["json", "text", "arrayBuffer", "blob"]) wrap(Response.prototype, name, track);
  wrap(XMLHttpRequest.prototype, "send", (_, call, request) => {
    if (stopped) return;
    call();
    if (request.readyState === request.DONE) return;
    pending++;
    request.addEventListener("loadend", finish, {once: true});
  });
  for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
    wrap(window, name, ([callback, delay, ...rest], call) => {
      if (stopped) return 0;
      const id = call([callback, delay, ...rest]);
      timers.set(id, {delay: Number(delay) || 0, repeats, since: now()});
      if (!repeats) setTimeout(() => timers.delete(id) && (changedAt = now()), delay);
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, ([id], call) => void (timers.delete(id), call()));
  }
  wrap(window, "requestAnimationFrame", (_, call) => {
    if (stopped) return 0;
    pending++;
    requestAnimationFrame(finish);
    return call();
  });
  wrap(window, "requestIdleCallback", (_, call) => ((changedAt = now() + 50), call()));
  wrap(IDBFactory.prototype, "open", (_, call) => ((usedDatabase = true), call()));
  window.Worker = new Proxy(Worker, {
    construct(target, args, newTarget) {
      const worker = Reflect.construct(target, args, newTarget);
      pending++; // until it first says something
      worker.addEventListener("message", finish, {once: true});
      return worker;
    },
  });
  let watchesLayout = false;
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(observer.prototype, "observe", (_, call) => ((watchesLayout = true), call()));
  }
  const changes = new MutationObserver(() => (changedAt = now()));
  const watch = (root) => (changes.observe(root, {childList: true, subtree: true, characterData: true}), root);
  watch(document);
  wrap(Element.prototype, "attachShadow", (_, call) => watch(call()));
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  const hasTimer = (longest) => [...timers.values()].some((timer) => timer.delay <= longest);

  // ---- The document, with each open shadow root in its host's place

  const originals = new WeakMap();
  const copy = (node, inert) => {
    const clone = inert.importNode(node, node instanceof HTMLTemplateElement);
    originals.set(clone, node);
    const add = (children) => {
      for (const child of children) {
        if (child instanceof HTMLSlotElement && child.getRootNode() !== document) {
          const assigned = child.assignedNodes();
          add(assigned.length ? assigned : child.childNodes);
        } else clone.appendChild(copy(child, inert));
      }
    };
    add((node.shadowRoot ?? node).childNodes);
    // What a component does not show is still data.
    if (node.shadowRoot) add([...node.childNodes].filter((child) => !child.assignedSlot));
    return clone;
  };
  const flattened = () => {
    if (!Array.prototype.some.call(document.querySelectorAll("*"), (element) => element.shadowRoot)) return document;
    const inert = document.implementation.createHTMLDocument();
    inert.documentElement.replaceWith(copy(document.documentElement, inert));
    return inert;
  };
  const select = (root, [language, text]) => {
    try {
      if (language === "css") return [...root.querySelectorAll(text)];
      const found = root.evaluate(text, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      const nodes = Array.from({length: found.snapshotLength}, (_, index) => found.snapshotItem(index));
      return nodes.map((node) => (node instanceof Element ? node : (node.ownerElement ?? node.parentElement)));
    } catch {
      return []; // the spider's selectors can say more than a browser's
    }
  };
  const rowsIn = (root, rows) => rows.map((one) => select(root, one)).find((found) => found.length) ?? [];

  // ---- Telling one row from another

  const hash = (text) => {
    let [a, b] = [0, 0];
    for (let i = 0; i < text.length; i++) {
      a = Math.imul(a ^ text.charCodeAt(i), 2654435761) ^ (a >>> 15);
      b = Math.imul(b + text.charCodeAt(i), 1597334677) ^ (b >>> 13);
    }
    return (a >>> 0) * 2 ** 20 + (b >>> 12);
  };
  const urlsIn = (row, css, name) =>
    [row, ...row.querySelectorAll(css)].map((element) => element.getAttribute(name) ?? "").join(" ").trim();
  const signatures = (root, rows) => {
    if (!rows.length) {
      const texts = select(root, ["css", "body *:not(script, style)"]).filter((one) => !one.childElementCount);
      const links = select(root, ["css", "a[href]"]).map((link) => link.getAttribute("href"));
      return [...texts.map((one) => one.textContent.replace(CLOCK, "")), ...links].map((one) => [hash(one), null, []]);
    }
    // Links that differ in every row outlast a text that ticks, such as "5 seconds ago".
    const links = rows.map((row) => urlsIn(row, "[href]", "href"));
    const areTelling = new Set(links).size === rows.length && links.every((link) => /(^| )(?!#( |$))\S/.test(link));
    const data = (row) => JSON.stringify(row.textContent.trim() ? "" : row.outerHTML);
    const whole = (row, index) => `${row.textContent} ${links[index]} ${urlsIn(row, "img", "src")} ${data(row)}`;
    const parts = (row) => {
      const texts = [row, ...row.querySelectorAll("*")].flatMap((one) => [...one.childNodes].map((node) => node.nodeValue));
      return [...texts, urlsIn(row, "[href]", "href"), urlsIn(row, "img", "src")].filter((one) => one?.trim()).map(hash);
    };
    return rows.map((row, index) => [hash(whole(row, index)), areTelling ? hash(links[index]) : null, parts(row)]);
  };

  // ---- Scrolling

  const lastRow = (finder) => {
    const last = rowsIn(flattened(), finder.rows).at(-1);
    return originals.get(last) ?? last;
  };
  const scrollers = (row) => {
    const scrolls = (element) =>
      element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
    const around = [];
    for (let node = row; node; node = node.assignedSlot ?? node.parentElement ?? node.getRootNode().host) around.push(node);
    const boxes = (row ? around : [...document.querySelectorAll("*")]).filter(scrolls);
    return [...new Set([...boxes, document.scrollingElement])].filter(Boolean);
  };

  window[Symbol.for("collector")] = {
    beginStep: () => void (stepBegan = now()),

    // Waits up to `longest` ms for `quiet` ms in which nothing happens, and says how the page stands.
    async settle({quiet, longest, timer, finder, waitFor}) {
      const began = now();
      const isBusy = () => pending > 0 || document.readyState !== "complete" || hasTimer(timer);
      let idle = false;
      while (!idle && now() - began < longest) {
        await sleep(Math.max(10, Math.min(quiet, Math.max(changedAt, began) + quiet - now())));
        if (watchesLayout && !isBusy()) await nextFrame().then(() => sleep(0));
        idle = !isBusy() && now() - Math.max(changedAt, began) >= quiet;
      }
      const root = flattened();
      const rows = rowsIn(root, finder.rows);
      const has = (css) => select(root, ["css", css]).length > 0;
      const says = (one) => one.textContent.trim() || one.childElementCount || one.matches("[href], [src], [content], [value]");
      const content = finder.rows.length ? rows : finder.content.flatMap((css) => select(root, ["css", css]));
      const isKnown = finder.rows.length + finder.content.length > 0;
      const due = [...timers.values()].filter((one) => !one.repeats && one.since >= stepBegan);
      const animations = document.getAnimations().filter((one) => one.playState === "running");
      const ends = animations.map((one) => one.effect.getComputedTiming().endTime - one.currentTime).filter(Number.isFinite);
      return {
        idle,
        parsed: document.readyState !== "loading",
        size: rows.length || root.querySelectorAll("*").length,
        hasContent: isKnown ? content.some(says) : Boolean(document.body?.innerText.trim()),
        hasTarget: Boolean(waitFor) && has(waitFor),
        nextTimer: Math.min(1e9, ...ends, ...due.map((one) => one.since + one.delay - now())) / 1000,
      };
    },

    rows({finder}) {
      const root = flattened();
      return signatures(root, rowsIn(root, finder.rows));
    },

    read: () => ({
      url: location.href,
      html: (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") +
        (flattened().documentElement?.outerHTML ?? "").toWellFormed(),
    }),

    // Scrolls down a screen at a time, since a list may drop the rows that it has passed, until something
    // happens. Says whether anything moved.
    async scroll({finder}) {
      const row = lastRow(finder);
      const boxes = scrollers(row);
      const position = () => boxes.map((box) => box.scrollTop).join();
      const [start, began] = [position(), now()];
      const top = row?.getBoundingClientRect().top ?? 0;
      if (top > boxes[0].clientHeight) row.scrollIntoView({block: "start", behavior: "instant"});
      for (let before = start; now() - began < 1000; before = position()) {
        if (position() === before) {
          boxes.find((box) => (box.scrollBy({top: box.clientHeight * 0.8, behavior: "instant"}), position() !== before));
        }
        if (position() === before) {
          // A list too short to scroll may still listen for it.
          for (const box of boxes) box.dispatchEvent(new Event("scroll", {bubbles: box === document.scrollingElement}));
          break;
        }
        await nextFrame().then(nextFrame);
        if (changedAt > began || pending || [...timers.values()].some((one) => one.since > began)) break;
      }
      return position() !== start;
    },

    // Up a screen and back, for a list that asks for more only as its end comes into view.
    async scrollAgain({finder}) {
      const [box] = scrollers(lastRow(finder));
      for (const top of [box.scrollTop - box.clientHeight, box.scrollTop]) {
        box.scrollTo({top, behavior: "instant"});
        await nextFrame().then(nextFrame);
      }
    },

    storage: () => ({[location.origin]: {localStorage: {...localStorage}, sessionStorage: {...sessionStorage}}}),

    // Ends the page, so that nothing of it reaches the next one in this tab. Says whether that is sure.
    stop() {
      stopped = true;
      for (const id of timers.keys()) clearTimeout(id);
      changes.disconnect();
      document.open(); // removes every listener, those for unloading too
      localStorage.clear();
      sessionStorage.clear();
      window.name = "";
      return !usedDatabase;
    },
  };
})();
