// Calls to the HTTP API. Routes, parameters and replies take their types from openapi.yaml.

/** @import { Problem, ProblemType, paths } from "contract" */

/** @template Op @typedef {Op extends {parameters: infer P} ? P : never} ParametersOf */
/** @template Op @typedef {Op extends {requestBody: {content: {"application/json": infer B}}} ? {body: B} : {body?: never}} BodyOf */
/** @template Op @typedef {Op extends {responses: {200: {content: {"application/json": infer R}}}} ? R : never} ReplyOf */
/** @typedef {{signal?: AbortSignal, patience?: number}} Waiting Patience is in seconds. */

const tokenKey = "berth-token";

/** The token of this tab. It sends "change" when the token is replaced, or stops working. */
class Session extends EventTarget {
  get token() {
    return sessionStorage.getItem(tokenKey) ?? "";
  }

  /** @param {string} token Empty to sign out. */
  use(token) {
    sessionStorage.setItem(tokenKey, token);
    this.dispatchEvent(new Event("change"));
  }
}

export const session = new Session();

/** A failure that may pass: the server, or the way to it, is not working. A write may still have been done. */
export class Unavailable extends Error {}

/** A refusal by the server. */
export class ProblemError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
    this.field = problem.field;
  }
}

/**
 * @param {unknown} error
 * @param {ProblemType} type
 */
export function isProblem(error, type) {
  return error instanceof ProblemError && error.problem.type === type;
}

/**
 * Makes one request, and throws for any reply that is not a success.
 *
 * @template {"get" | "post" | "put" | "patch" | "delete"} Method
 * @template {keyof paths} Route
 * @param {Method} method
 * @param {Route} route
 * @param {ParametersOf<paths[Route][Method]> & BodyOf<paths[Route][Method]> & Waiting} request
 * @returns {Promise<ReplyOf<paths[Route][Method]>>}
 */
export function call(method, route, request) {
  return send(method, route, request);
}

/**
 * @param {string} method
 * @param {string} route
 * @param {{path?: object, query?: object, body?: unknown} & Waiting} request
 */
async function send(method, route, { path = {}, query = {}, body, signal, patience = 60 }) {
  const { token } = session;
  const headers = new Headers({ Accept: "application/json" });
  if (token !== "") headers.set("Authorization", `Bearer ${token}`);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const timeout = AbortSignal.timeout(1000 * patience);
  /** @type {(cause: unknown) => never} */
  const lost = (cause) => {
    throw signal?.aborted ? cause : new Unavailable(timeout.aborted ? "The server does not answer." : "The server cannot be reached.", { cause });
  };
  const response = await fetch(address(route, path, query), {
    method: method.toUpperCase(), headers, body: JSON.stringify(body), cache: "no-store", signal: AbortSignal.any([timeout, signal ?? timeout]),
  }).catch(lost);
  if (response.ok) return response.status === 204 ? undefined : response.json().catch(lost);
  if (!response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    throw new Unavailable(`The server answered with status ${response.status}.`);
  }
  if (response.status === 401 && route !== "/access") session.dispatchEvent(new Event("change"));
  /** @type {Problem} */
  const problem = await response.json().catch(lost);
  throw response.status >= 500 ? new Unavailable(problem.detail) : new ProblemError(problem);
}

/**
 * The address is relative to the page, so that a proxy may serve Berth below a prefix.
 *
 * @param {string} route
 * @param {object} path
 * @param {object} query
 */
function address(route, path, query) {
  for (const [name, value] of Object.entries(path)) route = route.replace(`{${name}}`, encodeURIComponent(value));
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length > 0 ? `.${route}?${new URLSearchParams(given)}` : `.${route}`;
}
