/** Calls the server's API. The browser sends the token's cookie. */
import { connectionLost } from "./connection.js";

/** @typedef {{line: number | null, column: number | null, message: string}} Mistake */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {{msg?: string, errors?: Mistake[]}} body
   */
  constructor(status, body) {
    super(body.msg ?? body.errors?.[0]?.message ?? `Collector answered with error ${status}.`);
    this.status = status;
    this.body = body;
    this.errors = body.errors ?? [];
  }
}

/**
 * @typedef {object} Options
 * @property {string} [method] POST if there is a body, else GET
 * @property {unknown} [json] a JSON body
 * @property {string} [yaml] a YAML body
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 */

/**
 * Send a request. Any answer but a success is thrown as an ApiError.
 * @param {string} path
 * @param {Options} [options]
 */
export async function request(path, { method, json, yaml, headers, signal } = {}) {
  const body = json === undefined ? yaml : JSON.stringify(json);
  const type = json === undefined ? "application/yaml" : "application/json";
  const response = await fetch(path, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: { ...(body !== undefined && { "Content-Type": type }), ...headers },
    cache: "no-store",
    body,
    signal,
  }).catch(() => {
    signal?.throwIfAborted();
    connectionLost();
    throw new ApiError(0, { msg: "Collector is not answering. Check that it is still running." });
  });
  if (response.ok) return response;
  if (response.status === 401) {
    throw new ApiError(401, { msg: "You are signed out. Open the address that `collector serve` printed." });
  }
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

/**
 * Send a request and read its JSON answer, or null if it has none.
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function api(path, options) {
  const text = await (await request(path, options)).text();
  return text ? JSON.parse(text, keepLongIntegers) : null;
}

/**
 * JavaScript would round an integer past 2^53, such as a long id, so its digits are kept as text.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepLongIntegers(_key, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/**
 * A template tag that percent-encodes each value: path`/api/spiders/${name}`.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
