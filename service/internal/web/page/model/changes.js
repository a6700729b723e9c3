// Says in words how two topologies differ, including what moves no key.

/** @import * as api from "contract" */
import { differences, settingsOf } from "./draft.js";

/**
 * @typedef {object} Change
 * @property {"added" | "removed" | "edited"} kind
 * @property {string} subject A node's name, or a setting's.
 * @property {string} detail
 */

/**
 * @param {api.Topology} before
 * @param {api.Topology} after
 * @returns {Change[]}
 */
export function changesBetween(before, after) {
  return [...settingChanges(before, after), ...nodeChanges(before.nodes, after.nodes), ...orderChange(before.nodes, after.nodes)];
}

/**
 * @param {api.Topology} before
 * @param {api.Topology} after
 * @returns {Change[]}
 */
function settingChanges(before, after) {
  /** @type {(topology: api.Topology) => Record<string, unknown>} */
  const flat = (topology) => {
    const { options, ...rest } = settingsOf(topology);
    return { ...rest, ...options };
  };
  const [was, is] = [flat(before), flat(after)];
  return differences(was, is).map((subject) => ({ kind: "edited", subject, detail: arrow(was[subject], is[subject]) }));
}

/**
 * @param {api.Node[]} before
 * @param {api.Node[]} after
 * @returns {Change[]}
 */
function nodeChanges(before, after) {
  const remaining = new Map(before.map((node) => [node.name, node]));
  /** @type {Change[]} */
  const changes = [];
  for (const node of after) {
    const old = remaining.get(node.name);
    remaining.delete(node.name);
    const detail = old ? edits(old, node) : `weight ${node.weight}${node.zone ? `, zone ${node.zone}` : ""}`;
    if (detail) changes.push({ kind: old ? "edited" : "added", subject: node.name, detail });
  }
  for (const subject of remaining.keys()) changes.push({ kind: "removed", subject, detail: "" });
  return changes;
}

/**
 * Some algorithms go by the order of the list.
 *
 * @param {api.Node[]} before
 * @param {api.Node[]} after
 * @returns {Change[]}
 */
function orderChange(before, after) {
  const places = new Map(before.map((node, i) => [node.name, i]));
  const order = after.flatMap((node) => places.get(node.name) ?? []);
  const shuffled = order.some((place, i) => place < (order[i - 1] ?? 0));
  return shuffled ? [{ kind: "edited", subject: "order", detail: "the nodes are listed in another order" }] : [];
}

/**
 * @param {api.Node} before
 * @param {api.Node} after
 */
function edits(before, after) {
  /** @type {(node: api.Node) => Record<string, unknown>} */
  const flat = (node) => ({ ...node, labels: labelsOf(node).join(" ") || undefined });
  const [was, is] = [flat(before), flat(after)];
  return differences(was, is)
    .map((field) => (field === "down" ? `marked ${after.down ? "down" : "up"}` : `${field} ${arrow(was[field], is[field])}`))
    .join(", ");
}

/**
 * @param {unknown} before
 * @param {unknown} after
 */
function arrow(before, after) {
  return `${before ?? "unset"} → ${after ?? "unset"}`;
}

/** @param {api.Node} node */
export function labelsOf({ labels = {} }) {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`).sort();
}

/**
 * All that a filter can find a node by.
 *
 * @param {api.Node} node
 */
export function searchText(node) {
  return [node.name, node.zone, node.address, node.down && "down", ...labelsOf(node)].filter(Boolean).join(" ");
}
