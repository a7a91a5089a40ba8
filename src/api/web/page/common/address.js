// What is shown is named in the address's fragment, as "#/view/item?key=value", so that it can be
// linked to, and so that no server's log holds it.

/** @typedef {{view: string, item: string, query: URLSearchParams}} Address */

/** @returns {Address} */
export function currentAddress() {
  const [, view = "", item = "", query = ""] =
    /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  try {
    return { view, item: decodeURIComponent(item), query: new URLSearchParams(query) };
  } catch {
    return { view, item, query: new URLSearchParams(query) };
  }
}

/**
 * The only maker of links: whatever the arguments hold, the link stays on this page.
 * @param {string} view
 * @param {string} item
 * @param {Record<string, string>} query Empty values are left out.
 */
export function addressOf(view, item = "", query = {}) {
  const pairs = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${view}${item && `/${encodeURIComponent(item)}`}${pairs && `?${pairs}`}`;
}

/**
 * Rewrites the query without adding to the history.
 * @param {Record<string, string>} query
 */
export function rememberQuery(query) {
  const { view, item } = currentAddress();
  history.replaceState(null, "", addressOf(view, item, query));
}
