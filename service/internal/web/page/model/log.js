// A set's versions and activations, read whole so that any can be found.

/** @import * as api from "contract" */
/** @import { Watch } from "./watch.js" */
import { call } from "../lib/api.js";
import { Latest } from "../lib/timing.js";

const limit = 1000;

/**
 * @template Entry
 * @typedef {object} Log
 * @property {(set: string, before: number | undefined, signal: AbortSignal) => Promise<[Entry[], number | undefined]>} read Gives a page, and where the next starts.
 * @property {(entry: Entry) => string} id It has the time, as a server that lost its data may use a number again.
 */

/** @type {Log<api.VersionSummary>} */
export const versionLog = {
  id: ({ version, created }) => `${version} ${created}`,
  async read(set, before, signal) {
    const { versions, next } = await call("get", "/sets/{set}/versions", { path: { set }, query: { before, limit }, signal });
    return [versions, next];
  },
};

/** @type {Log<api.Activation>} */
export const activationLog = {
  id: ({ revision, time }) => `${revision} ${time}`,
  async read(set, before, signal) {
    const { activations, next } = await call("get", "/sets/{set}/activations", { path: { set }, query: { before, limit }, signal });
    return [activations, next];
  },
};

/**
 * Reads a log, newest first, and after each change to the set reads what is new.
 *
 * @template Entry
 * @param {Log<Entry>} log
 * @param {Watch} watch
 * @param {AbortSignal} signal
 * @param {(entries: Entry[], error?: unknown) => void} show Called after each page, and each failure.
 */
export function followLog({ read, id }, watch, signal, show) {
  /** @type {Entry[]} The whole log, as it last was. */
  let known = [];
  const latest = new Latest(signal, (error) => show(known, error));
  watch.subscribe(() => watch.state === "live" && latest.run(async (signal) => {
    /** @type {Entry[]} */
    let entries = [];
    /** @type {number | undefined} */
    let before;
    do {
      const [page, next] = await read(watch.name, before, signal);
      const last = page.map(id).at(-1);
      const met = known.findIndex((entry) => id(entry) === last);
      entries = entries.concat(page, met < 0 ? [] : known.slice(met + 1));
      before = met < 0 ? next : undefined;
      show(entries);
    } while (before);
    known = entries;
  }));
}

/**
 * All that a filter can find a version by.
 *
 * @param {api.VersionSummary} summary
 */
export function versionText({ version, comment, algorithm }) {
  return `version ${version} ${comment} ${algorithm}`;
}
