// Nodes as text.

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

/**
 * Lets a filter find a name by all that is known of its node, in any of the topologies.
 *
 * @param {api.Topology[]} topologies
 * @returns {(name: string) => string}
 */
export function searchTexts(...topologies) {
  const nodes = Map.groupBy(topologies.flatMap((topology) => topology.nodes), (node) => node.name);
  return (name) => nodes.get(name)?.map(searchText).join(" ") ?? name;
}

/**
 * Counts on from the last name, if it has a number: after cache-09 comes cache-10.
 *
 * @param {string[]} names
 */
export function nextName(names) {
  const taken = new Set(names);
  const [, prefix = "node-", digits = "0", suffix = ""] = /^(.*?)(\d{1,9})(\D*(?::\d+)?)$/.exec(names.at(-1) ?? "") ?? [];
  for (let n = Number(digits) + 1; ; n++) {
    const name = prefix + String(n).padStart(digits.length, "0") + suffix;
    if (!taken.has(name)) return name;
  }
}
