// What a proxy hashes, and what Berth assumes of it.

/** @import * as api from "contract" */
import { h } from "../lib/dom.js";

/** @param {api.Hashing | undefined} hashing */
export function hashingNote(hashing) {
  if (!hashing) return undefined;
  const { key, derive, edits, assumptions } = hashing;
  return h("dl", { className: "hashing", ariaLabel: "What is hashed" },
    h("dt", {}, "Hashed"),
    h("dd", {}, h("code", {}, key), derive && [", derived from each key by ", h("code", {}, derive)], edits && `, which is fed by ${edits}`),
    assumptions.length > 0 && [h("dt", {}, "Assumed"), h("dd", {}, h("ul", {}, assumptions.map(({ message }) => h("li", {}, message))))]);
}
