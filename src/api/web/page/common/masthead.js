import { h } from "./dom.js";
import { icon, iconButton } from "./widgets.js";

/** @import { Children } from "./dom.js" */

const THEME_KEY = "tidegate-theme";

/** Takes up the theme that was last chosen here. With none, the system's applies. */
export function restoreTheme() {
  try {
    document.documentElement.dataset["theme"] = localStorage.getItem(THEME_KEY) ?? "";
  } catch {
    // A browser may deny storage, above all to a file.
  }
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset["theme"] = (dataset["theme"] || system) === "dark" ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, dataset["theme"]);
  } catch {
    // The choice then lasts as long as the page.
  }
}

export function brand() {
  return h("span", { class: "brand" }, icon("tide"), "tidegate");
}

/**
 * @param {Children} navigation
 * @param {Children} account
 */
export function masthead(navigation, account = null) {
  const theme = iconButton("theme", "Switch between light and dark", toggleTheme);
  return h(
    "header",
    { class: "masthead" },
    brand(),
    navigation,
    h("div", { class: "end" }, account, theme),
  );
}
