// A topology being edited. It starts as a whole copy and only edited fields are
// written, so what the page has no control for, such as labels, is kept.

/** @import * as api from "contract" */
import { notANumber } from "../lib/typed.js";
import { nextName } from "./node.js";
import { Settings } from "./settings.js";

/**
 * @typedef {object} Row
 * @property {api.Node} node As edited.
 * @property {api.Node} [original] As stored, unless the node is new.
 * @property {boolean} [removed] A stored node stays listed, so that it can be put back.
 * @property {Record<string, string>} unread What was typed for a number, and is none.
 */

export class Draft {
  /** @param {api.Topology} base */
  constructor(base) {
    this.base = base;
    /** The base, or the file that replaced it. It supplies the fields that the page does not know. */
    this.source = base;
    this.settings = new Settings(base);
    /** @type {Row[]} */
    this.rows = base.nodes.map((node) => ({ node: { ...node }, original: node, unread: {} }));
  }

  /** @param {Draft} data A draft that has been through JSON. */
  static revive(data) {
    return Object.assign(new Draft(data.base), data, { settings: Object.assign(new Settings(data.base), data.settings) });
  }

  /** @returns {Row[]} The rows that the topology will have, in its order. */
  get kept() {
    return this.rows.filter((row) => !row.removed);
  }

  get reordered() {
    return this.rows.filter((row) => row.original).some((row, i) => row.original?.name !== this.base.nodes[i]?.name);
  }

  get edited() {
    const stored = new Settings(this.base);
    const { algorithm, replicas, options, unread } = this.settings;
    return algorithm !== stored.algorithm || replicas !== stored.replicas || differences(stored.options, options).length > 0 ||
      Object.keys(unread).length > 0 || this.reordered || this.rows.some(statusOf) || this.otherEdits.length > 0;
  }

  /** The fields that a file changed, and the page has no control for. */
  get otherEdits() {
    return differences(this.base, this.source).filter((field) => !["algorithm", "replicas", "options", "nodes"].includes(field));
  }

  /**
   * Throws for what JSON cannot carry. All else is the server's to check.
   *
   * @param {AbortSignal} signal
   * @returns {Promise<api.Topology>}
   */
  async topology(signal) {
    const settings = await this.settings.resolve(signal);
    const nodes = this.kept.map(({ node, unread }, i) => {
      for (const [field, text] of Object.entries(unread)) throw notANumber(`nodes[${i}].${field}`, `the ${field} of ${node.name}`, text);
      return { ...node };
    });
    return { ...this.source, ...settings, nodes };
  }

  /**
   * Adds a node in the zone that has fewest, with the weight of the last that has any.
   *
   * @returns {Row}
   */
  add() {
    const nodes = this.rows.map((row) => row.node);
    const weight = nodes.findLast((node) => node.weight !== 0)?.weight ?? 1;
    const row = { node: { name: nextName(nodes.map((node) => node.name)), weight, zone: smallestZone(nodes) }, unread: {} };
    this.rows.push(row);
    return row;
  }

  /** @param {Row} row */
  remove(row) {
    if (row.original) row.removed = true;
    else this.rows = this.rows.filter((other) => other !== row);
  }

  /**
   * Makes the edits that turn the base into another topology, in place of all others.
   *
   * @param {api.Topology} topology
   */
  become(topology) {
    const stored = new Map(this.base.nodes.map((node) => [node.name, node]));
    const names = new Set(topology.nodes.map((node) => node.name));
    this.source = topology;
    this.settings = new Settings(topology);
    this.rows = topology.nodes.map((node) => ({ node: { ...node }, original: stored.get(node.name), unread: {} }));
    this.base.nodes.forEach((original, place) => {
      if (!names.has(original.name)) this.rows.splice(place, 0, { node: { ...original }, original, removed: true, unread: {} });
    });
  }
}

/** @param {Row} row */
export function statusOf({ node, original, removed, unread }) {
  if (removed) return "removed";
  if (!original) return "added";
  return differences(original, node).length + Object.keys(unread).length > 0 ? "edited" : "";
}

/**
 * Names the fields that were edited. An emptied one is the same as none.
 *
 * @param {Record<string, unknown>} before
 * @param {Record<string, unknown>} after
 */
export function differences(before, after) {
  /** @type {(value: unknown) => unknown} */
  const plain = (value) => (value instanceof Object ? JSON.stringify(Object.entries(value).sort()) : value ?? "");
  return Object.keys({ ...before, ...after }).filter((field) => before[field] !== after[field] && plain(before[field]) !== plain(after[field]));
}

/** @param {api.Node[]} nodes */
function smallestZone(nodes) {
  const zones = [...Map.groupBy(nodes, (node) => node.zone)];
  return zones.sort(([, a], [, b]) => a.length - b.length)[0]?.[0];
}
