// The token lives in this tab's session storage, and goes out only in a header that this file sets.
// With no cookie, the browser has nothing to add to a request that another site makes.

const TOKEN_KEY = "tidegate-token";

/** A request that was not carried out. */
export class Problem extends Error {
  /**
   * @param {string} detail
   * @param {string} nextStep
   * @param {number} status
   */
  constructor(detail, nextStep = "", status = 0) {
    super(detail);
    this.nextStep = nextStep;
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string} token */
export function keepToken(token) {
  if (!/^[!-~]+$/.test(token))
    throw new Problem("that is not a token", "paste it again, with nothing around it");
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN_KEY);
}

/**
 * A tag for templates, which keeps each value within its segment or parameter.
 * @param {TemplateStringsArray} pieces
 * @param {string[]} values
 */
export function route(pieces, ...values) {
  return String.raw(pieces, ...values.map(encodeURIComponent));
}

/**
 * @param {string} path
 * @param {object} [body] Makes it a POST.
 */
export async function send(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: {
      Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`,
      ...(body && { "Content-Type": "application/json" }),
    },
    body: body ? JSON.stringify(body) : null,
    cache: "no-store",
    credentials: "omit",
    redirect: "error",
  }).catch(() => {
    throw new Problem("the server did not answer", "check that `tidegate serve` is running");
  });
  if (response.ok) return response;
  // A proxy's own refusal is seldom JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Problem(
    problem.detail ?? `the answer had status ${response.status}`,
    problem.next_step,
    response.status,
  );
}

/**
 * @param {string} path
 * @param {object} [body]
 */
export async function ask(path, body) {
  return (await send(path, body)).json();
}
