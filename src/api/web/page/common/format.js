/** @param {number} number */
export function grouped(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 */
export function counted(number, one, many = `${one}s`) {
  return `${grouped(number)} ${number === 1 ? one : many}`;
}

/** @param {number} bytes */
export function humanSize(bytes) {
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/**
 * In UTC, so that two reviewers read the same time.
 * @param {string} timestamp
 */
export function humanTime(timestamp) {
  return `${timestamp.slice(0, 10)} ${timestamp.slice(11, 16)} UTC`;
}

/** @param {string} name A digest is cut to 12 digits; any other name stays. */
export function shortDigest(name) {
  return /^sha256:[0-9a-f]{64}$/.test(name) ? name.slice(7, 19) : name;
}

/** @param {{ecosystem: string, name: string, version?: string | null}} subject */
export function specOf({ ecosystem, name, version }) {
  return `${ecosystem}:${name}${version ? `@${version}` : ""}`;
}
