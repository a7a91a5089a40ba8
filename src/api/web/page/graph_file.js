// The file that `tidegate graph` writes.

import { fill, h, spelledOut } from "./common/dom.js";
import { masthead, restoreTheme } from "./common/masthead.js";
import { listenForSearchKey } from "./common/shortcuts.js";
import { explorer } from "./graph/explorer.js";

/** @import { Graph } from "./common/types.js" */

/** @type {Graph} */
const embedded = JSON.parse(document.getElementById("graph")?.textContent ?? "");
const content = h("main");
const explore = () => fill(content, explorer(embedded));

restoreTheme();
listenForSearchKey();
document.title = `${spelledOut(embedded.subject.name)} · tidegate`;
document.body.append(masthead(h("span", { class: "muted" }, "Trust graph")), content);
addEventListener("hashchange", explore);
explore();
