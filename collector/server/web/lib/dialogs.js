/** Dialogs, short confirmations, and buttons that wait for the server. */
import { byId, fill, h } from "./dom.js";
import { callout, messageOf, prose } from "./states.js";

/** @typedef {import("./dom.js").Child} Child */

const TOAST_MS = 5000;

/**
 * Ask a question or show a form. If `onSubmit` throws, the dialog stays open and shows why.
 * @param {{title: string, body: Child, action: string, danger?: boolean, onSubmit?: () => unknown}} options
 * @returns {Promise<boolean>} whether the user went ahead
 */
export function confirm({ title, body, action, danger = false, onSubmit }) {
  const dialog = h("dialog", { "aria-label": title });
  const problem = h("div", { role: "alert" });
  const submit = h("button", { class: danger ? "danger" : "primary" }, action);
  const cancel = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel");
  const content = typeof body === "string" ? h("p", {}, body) : body;
  const buttons = h("div", { class: "actions end" }, cancel, submit);
  const form = h("form", { class: "stack" }, h("h2", {}, title), content, problem, buttons);
  dialog.append(form);

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await whileBusy(submit, async () => {
        await onSubmit?.();
        dialog.close("yes");
      });
    } catch (error) {
      fill(problem, callout("bad", h("p", {}, prose(messageOf(error)))));
    }
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/**
 * Say briefly what has happened.
 * @param {string} text
 * @param {"good" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  const element = h("div", { class: `toast ${tone}` }, prose(text));
  fill(byId("toasts"), element);
  setTimeout(() => element.remove(), tone === "bad" ? 2 * TOAST_MS : TOAST_MS);
}

/**
 * A button that is busy until `action` is done, and shows its error as a toast.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {Record<string, string | boolean>} [attributes]
 */
export function actionButton(label, action, attributes = {}) {
  const button = h("button", { type: "button", ...attributes }, label);
  button.addEventListener("click", () =>
    whileBusy(button, action).catch((error) => {
      if (error?.name !== "AbortError") toast(messageOf(error), "bad");
    }),
  );
  return button;
}

/**
 * A busy button ignores clicks. It is not disabled, which would take the keyboard's focus away.
 * @param {HTMLElement} button
 * @param {() => unknown} action
 */
async function whileBusy(button, action) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await action();
  } finally {
    button.ariaBusy = null;
  }
}
