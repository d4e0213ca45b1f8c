/** Light or dark: as the system has it, until the user chooses the other. */
import { byId, fill } from "./dom.js";
import { icon } from "./icons.js";

export function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const current = () => localStorage.getItem("theme") ?? systemTheme();
  const other = () => (current() === "dark" ? "light" : "dark");
  const button = byId("theme");

  function apply() {
    document.documentElement.dataset.theme = current();
    button.title = `Switch to ${other()} colours`;
    button.ariaLabel = button.title;
    fill(button, icon(other() === "dark" ? "moon" : "sun"));
  }

  button.addEventListener("click", () => {
    if (other() === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
