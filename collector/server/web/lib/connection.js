/** Shows a banner while the server does not answer, and fires `reconnected` on the window when it is back. */
import { byId, fill, h } from "./dom.js";

const RETRY_MS = 2000;

export function watchConnection() {
  const advice = " If you closed it, start it again. This page will carry on by itself.";
  fill(byId("connection"), h("strong", {}, "Collector is not answering."), advice);
}

export async function connectionLost() {
  const banner = byId("connection");
  if (!banner.hidden) return;
  banner.hidden = false;
  do await new Promise((done) => setTimeout(done, RETRY_MS));
  while (!(await fetch("/app/icon.svg", { cache: "no-store" }).catch(() => null)));
  banner.hidden = true;
  window.dispatchEvent(new Event("reconnected"));
}
