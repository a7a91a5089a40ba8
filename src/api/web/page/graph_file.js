// The file that `tidegate graph` writes.

import { h } from "./common/dom.js";

const embedded = JSON.parse(document.getElementById("graph")?.textContent ?? "");
document.body.append(
  h("h1", {}, embedded.subject.name),
  h("ul", {}, embedded.packages.map((each) => h("li", {}, each.id))),
);
