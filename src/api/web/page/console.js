// The page that `tidegate serve` serves.

import { addressOf, currentAddress } from "./common/address.js";
import { fill, h } from "./common/dom.js";
import { masthead, restoreTheme } from "./common/masthead.js";
import { listenForSearchKey } from "./common/shortcuts.js";
import { badge, button, placeholder } from "./common/widgets.js";
import { ask, forgetToken, hasToken, Problem } from "./console/api.js";
import { compareView } from "./console/compare.js";
import { decisionsView } from "./console/decisions.js";
import { imagesView } from "./console/images.js";
import { logView } from "./console/log.js";
import { packagesView } from "./console/packages.js";
import { failureOf } from "./console/parts.js";
import { reviewsView } from "./console/reviews.js";
import { signInView } from "./console/sign_in.js";

/** @import { Identity } from "./common/types.js" */
/** @import { Visit } from "./console/parts.js" */

/** @type {Map<string, {title: string, load: (visit: Visit) => Promise<Node>}>} */
const VIEWS = new Map([
  ["reviews", { title: "Review", load: reviewsView }],
  ["decisions", { title: "Decisions", load: decisionsView }],
  ["images", { title: "Images", load: imagesView }],
  ["compare", { title: "Compare", load: compareView }],
  ["packages", { title: "Packages", load: packagesView }],
  ["log", { title: "Audit log", load: logView }],
]);

const sectionLinks = h("nav", { class: "tabs", "aria-label": "Sections" });
const content = h("main", { tabindex: -1 });
const newsLine = h("div", { class: "news", role: "status" });
const waitingCount = h("span");
/** @type {Identity | undefined} */
let identity;
/** Counts loads, so that a slow one cannot replace a later one. */
let latestLoad = 0;

/** @param {unknown} error */
function isSignedOutBy(error) {
  return error instanceof Problem && error.status === 401;
}

/** @param {unknown} [reason] */
function signOut(reason) {
  identity = undefined;
  latestLoad++;
  forgetToken();
  fill(content);
  fill(newsLine);
  document.title = "Sign in · tidegate";
  fill(document.body, signInView(enter, reason));
  document.querySelector("input")?.focus();
}

/** @type {Visit["finish"]} */
function finish(news, address) {
  if (address) history.pushState(null, "", address);
  fill(newsLine, news && h("p", {}, news));
  void showAddress();
}

/** @param {number} count */
function setWaiting(count) {
  fill(waitingCount, count > 0 && badge(String(count), "review"));
}

/** @param {string} current */
function showNavigation(current) {
  const offered = [...VIEWS].filter(([view]) => view !== "log" || identity?.may_review);
  const links = offered.map(([view, { title }]) =>
    h(
      "a",
      {
        class: "tab",
        href: addressOf(view),
        "aria-current": view === current && "page",
        "data-key": view,
      },
      title,
      view === "reviews" && waitingCount,
    ),
  );
  fill(sectionLinks, links);
}

async function showAddress() {
  if (!identity) return;
  const load = ++latestLoad;
  const address = currentAddress();
  const name = address.view || "reviews";
  const view = VIEWS.get(name);
  showNavigation(name);
  document.title = `${view?.title ?? "Not found"} · tidegate`;
  content.ariaBusy = "true";
  if (!content.hasChildNodes()) fill(content, placeholder("tide", "Loading…"));
  let shown;
  try {
    shown =
      (await view?.load({ ...address, identity, finish, setWaiting })) ??
      placeholder("warning", "There is no such page");
  } catch (error) {
    if (isSignedOutBy(error)) return signOut(error);
    shown = placeholder(
      "warning",
      "This could not be loaded",
      failureOf(error),
      button("Try again", showAddress),
    );
  }
  if (load !== latestLoad) return;
  content.ariaBusy = "false";
  fill(content, shown);
  content.scrollTop = 0;
  if (document.activeElement === document.body) content.focus();
}

async function enter() {
  /** @type {Identity} */
  const known = await ask("/v1/whoami").catch((error) => {
    if (isSignedOutBy(error)) forgetToken();
    throw error;
  });
  identity = known;
  const account = [
    h("span", {}, known.name.replace(/^token:/, ""), " ", badge(known.role, "")),
    button("Sign out", () => signOut(), { class: "link" }),
  ];
  fill(document.body, masthead(sectionLinks, account), content, newsLine);
  await showAddress();
}

restoreTheme();
listenForSearchKey();
addEventListener("hashchange", showAddress);
// An action with no place of its own for a failure, such as a download.
addEventListener("unhandledrejection", ({ reason }) => fill(newsLine, failureOf(reason)));
if (hasToken()) enter().catch(signOut);
else signOut();
