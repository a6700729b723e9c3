// A node as text.

/** @import * as api from "contract" */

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
