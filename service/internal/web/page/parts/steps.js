// The confirmation of each step of a rollout, which says what must have been copied or dropped first.

/** @import * as api from "contract" */
/** @import { Question } from "./confirm.js" */
/** @import { Result } from "./preview.js" */
import { call } from "../lib/api.js";
import { h, name } from "../lib/dom.js";
import { byName, count, percent } from "../lib/format.js";
import { patchedSinceCopy, readSet, revivedBy } from "../model/rollout.js";
import { changeList } from "./changes.js";
import { pledge } from "./confirm.js";
import { notice } from "./notices.js";
import { summary } from "./summary.js";
import { PagedTable } from "./table.js";

/** @typedef {api.Set & {rollout: api.Rollout}} Rolling */

/**
 * @param {Result} result
 * @param {number} expect
 * @returns {Question}
 */
export function startStep(result, expect) {
  const { set, after, diff } = result;
  const path = { set };
  let { to } = result;
  return {
    title: `Start a rollout of ${set}?`,
    verb: "Start rollout",
    details: [changeList(result), summary(diff),
      h("p", {}, "Nothing needs copying yet. Keys are still read from their old owners, and from now on written to the new ones too. The set stays protected afterwards.")],
    async write(comment) {
      to ??= (await call("post", "/sets/{set}/versions", { path, query: { expect, comment }, body: after })).version;
      await call("put", "/sets/{set}/rollout", { path, body: { to, up: revivedBy(diff), expect, comment } });
    },
    holds: async () => to !== undefined && (await readSet(set)).rollout?.to === to,
  };
}

/**
 * @param {Rolling} state
 * @param {number} progress
 * @returns {Promise<Question>}
 */
export async function shiftStep(state, progress) {
  const { set, revision: expect, rollout } = state;
  const forward = progress > rollout.progress;
  return {
    title: `Shift ${set} ${forward ? "" : "back "}to ${percent(progress)}?`,
    verb: "Shift",
    details: forward
      ? await copyFirst(state, progress)
      : h("p", {}, `These keys are read from version ${rollout.from} again. It has had every write, so nothing needs copying.`),
    write: (comment) => call("put", "/sets/{set}/rollout", { path: { set }, body: { progress, expect, comment } }),
    holds: async () => (await readSet(set)).rollout?.progress === progress,
  };
}

/**
 * @param {Rolling} state
 * @returns {Promise<Question>}
 */
export async function finishStep(state) {
  const { set, revision: expect, rollout: { from, to } } = state;
  return {
    title: `Finish the rollout of ${set}?`,
    verb: "Finish",
    details: [h("p", {}, `Version ${to} becomes active, and version ${from} gets no more writes. The only way back is then another rollout.`),
      ...await copyFirst(state, 1)],
    write: (comment) => call("post", "/sets/{set}/rollout/finish", { path: { set }, body: { expect, comment } }),
    holds: async () => (await readSet(set)).rollout?.phase === "finished",
  };
}

/**
 * @param {Rolling} state
 * @returns {Question}
 */
export function abortStep({ set, revision: expect, rollout: { from, to } }) {
  return {
    title: `Abort the rollout of ${set}?`,
    verb: "Abort",
    details: h("p", {}, `Version ${from} stays active, and version ${to} gets no more writes. Nothing needs copying. Drop the new copies only afterwards.`),
    write: (comment) => call("post", "/sets/{set}/rollout/abort", { path: { set }, body: { expect, comment } }),
    holds: async () => (await readSet(set)).rollout?.phase === "aborted",
  };
}

/**
 * @param {Rolling} state
 * @returns {Promise<Question>}
 */
export async function closeStep({ set, revision: expect, active, rollout: { from, to, phase } }) {
  const { nodes } = await call("get", "/diff", { query: { set, from: phase === "finished" ? from : to, to: active, limit: 0, moves: false } });
  return {
    title: `Close the rollout of ${set}?`,
    verb: "Close",
    details: [
      h("p", {}, `First drop from these nodes every key that version ${active} does not give them. A copy that stays could be read again after a later change, and be out of date.`),
      nodeList("Nodes to drop from", nodes.filter((node) => node.lost > 0)),
      pledge("Those copies have been dropped"),
    ],
    write: (comment) => call("delete", "/sets/{set}/rollout", { path: { set }, query: { expect, comment } }),
    holds: async () => !(await readSet(set)).rollout,
  };
}

/**
 * Says what must have been copied before keys up to a position are read from the new side.
 *
 * @param {Rolling} state
 * @param {number} end
 */
async function copyFirst({ set, rollout: { from, to, progress } }, end) {
  const again = progress > 0 && await patchedSinceCopy(set);
  const start = again ? 0 : progress;
  if (start === end) return [pledge("Every key has been copied to its new owners")];
  const range = `${start}-${end}`;
  const { nodes, partitions } = await call("get", "/diff", { query: { set, from, to, range, limit: 0, moves: false } });
  return [
    again && notice("warning", h("p", {}, "Nodes have changed since the last shift, so all that has shifted must be copied again.")),
    h("p", {}, `First copy the ${partitions ? "partitions" : "keys"} at positions ${percent(start)} to ${percent(end)} to these nodes. This lists the moves:`),
    h("code", {}, `berth diff ${set}@${from} ${set}@${to} --range ${range} ${partitions ? "" : "--keys keys.txt "}--moves moves.jsonl`),
    nodeList("Nodes to copy to", nodes.filter((node) => node.gained > 0)),
    pledge("They have been copied, since every client last caught up"),
  ];
}

/**
 * @param {string} label
 * @param {api.NodeDiff[]} nodes
 */
function nodeList(label, nodes) {
  /** @type {PagedTable<string>} */
  const table = new PagedTable(6);
  const names = nodes.map((node) => node.name).sort(byName);
  table.show({ label, text: String, columns: [{ title: count(names.length, "node"), kind: "subject", cell: name }] }, names);
  return table.element;
}

/**
 * @param {api.Set} state
 * @returns {Question}
 */
export function protectionStep({ set, revision: expect, protected: was }) {
  return {
    title: `${was ? "Stop protecting" : "Protect"} ${set}?`,
    verb: was ? "Stop protecting" : "Protect",
    details: h("p", {}, was
      ? "Any change can then be applied at once, and send keys to nodes that do not have them."
      : "A change that moves keys then needs a rollout. Marking nodes down or up does not."),
    write: (comment) => call("put", "/sets/{set}/protection", { path: { set }, body: { protected: !was, expect, comment } }),
    holds: async () => (await readSet(set)).protected !== was,
  };
}
