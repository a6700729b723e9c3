// What the user has typed and not stored. It outlasts going elsewhere and
// reloading, until the tab closes or they sign out.

import { Draft } from "./draft.js";

/**
 * @typedef {object} Work
 * @property {Draft} draft
 * @property {{version: number, created: string}} [from] The version that it was made from, unless the set is new.
 */

const storageKey = "berth-unsaved";

/** @type {{work?: [string, Work][], keys?: string, newName?: string}} */
const { work = [], keys = "", newName = "" } = JSON.parse(sessionStorage.getItem(storageKey) ?? "{}");

export const unsaved = {
  /** @type {Map<string, Work>} By set. That of a new set is under "". */
  work: new Map(work.map(([set, { draft, from }]) => [set, { draft: Draft.revive(draft), from }])),
  /** The keys to look up. */
  keys,
  newName,
};

export function forgetUnsaved() {
  Object.assign(unsaved, { work: new Map(), keys: "", newName: "" });
  sessionStorage.removeItem(storageKey);
}

function edited() {
  return [...unsaved.work].filter(([, { draft }]) => draft.edited);
}

// The page cannot tell a reload from the closing of its tab, so it both asks and saves.
window.addEventListener("beforeunload", (event) => {
  if (edited().length > 0) event.preventDefault();
});

window.addEventListener("pagehide", () => {
  sessionStorage.removeItem(storageKey); // Should the next line find no room, older edits must not come back.
  sessionStorage.setItem(storageKey, JSON.stringify({ ...unsaved, work: edited() }));
});
