// Which way of making a change to offer, and the calls of a rollout. The server
// has the last word on each: it refuses what the set's state does not allow.

/** @import * as api from "contract" */
import { call } from "../lib/api.js";

/**
 * The share that a move budget would hold.
 *
 * @param {api.Diff} diff
 */
export function largestShare({ moved, copied, dropped }) {
  return Math.max(moved, copied, dropped);
}

/**
 * Gives a change as a patch, if it only marks nodes down or up and changes their addresses.
 *
 * @param {api.Diff} diff
 * @returns {api.NodePatch[] | undefined}
 */
export function asPatch({ settings = [], reordered, nodes }) {
  const changed = nodes.filter((node) => node.change !== "unchanged");
  const fits = changed.every(({ fields = [] }) => fields.every(({ field }) => field === "down" || field === "address"));
  if (changed.length === 0 || !fits || settings.length > 0 || reordered) return undefined;
  return changed.map(({ name, fields = [] }) =>
    ({ name, ...Object.fromEntries(fields.map(({ field, after = "" }) => [field, field === "down" ? after !== "" : after])) }));
}

/**
 * @param {api.Set} set
 * @param {api.Diff | undefined} diff Undefined while it is not known.
 */
export function needsRollout(set, diff) {
  return set.protected && !set.rollout && (!diff?.changed || (largestShare(diff) > 0 && !asPatch(diff)));
}

/**
 * The nodes that a change brings back.
 *
 * @param {api.Diff} diff
 */
export function revivedBy({ nodes }) {
  return nodes.filter((node) => node.change === "up").map((node) => node.name);
}

/** @param {string} set */
export function readSet(set) {
  return call("get", "/sets/{set}", { path: { set } });
}

/**
 * Tells whether nodes changed since the progress last rose, so that the copies made until then may be on the wrong ones.
 *
 * @param {string} set
 */
export async function patchedSinceCopy(set) {
  const { activations } = await call("get", "/sets/{set}/activations", { path: { set }, query: { limit: 1000 } });
  const last = activations.find(({ kind, rollout }, i) =>
    kind === "start" || kind === "patch" || (rollout?.progress ?? 0) > (activations[i + 1]?.rollout?.progress ?? 0));
  return last?.kind !== "start" && last?.kind !== "shift";
}
