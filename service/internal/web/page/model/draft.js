// A topology being edited. It starts as a whole copy and only edited fields are
// written, so what the page has no control for, such as labels, is kept.

/** @import * as api from "contract" */

/**
 * @typedef {object} Row
 * @property {api.Node} node As edited.
 * @property {api.Node} [original] As stored, unless the node is new.
 * @property {boolean} [removed] A stored node stays listed, so that it can be put back.
 *
 * @typedef {object} Settings All of a topology but its nodes.
 * @property {api.AlgorithmName} algorithm
 * @property {number} replicas
 * @property {Record<string, string | number | boolean | undefined>} options
 */

/** @type {Record<string, string>} The algorithms that always honour a hash tag, and so have no option for it. */
const fixedHashTags = { "go-redis-ring": "{}" };

export class Draft {
  /** @param {api.Topology} base */
  constructor(base) {
    this.base = base;
    this.settings = settingsOf(base);
    /** The hash tag for the next algorithm that takes one. */
    this.hashTag = hashTagOf(this.settings);
    /** @type {Row[]} */
    this.rows = base.nodes.map((node) => ({ node: { ...node }, original: node }));
  }

  /** @returns {Row[]} The rows that the topology will have, in its order. */
  get kept() {
    return this.rows.filter((row) => !row.removed);
  }

  get edited() {
    const before = settingsOf(this.base);
    const { algorithm, replicas, options } = this.settings;
    return algorithm !== before.algorithm || replicas !== before.replicas ||
      differences(before.options, options).length > 0 || this.rows.some((row) => statusOf(row) !== "");
  }

  /**
   * Throws for what JSON cannot carry. All else is the server's to check.
   *
   * @returns {api.Topology}
   */
  topology() {
    const nodes = this.kept.map((row) => ({ ...row.node }));
    const { algorithm, replicas, options } = this.settings;
    checkNumbers({ replicas, ...options }, "");
    for (const node of nodes) checkNumbers(node, ` of ${node.name}`);
    return { ...this.base, algorithm, replicas, options: { ...options }, nodes };
  }

  /**
   * Adds a node in the zone that has fewest, with the weight of the last that has any.
   *
   * @returns {Row}
   */
  add() {
    const nodes = this.rows.map((row) => row.node);
    const weight = nodes.findLast((node) => node.weight !== 0)?.weight ?? 1;
    const row = { node: { name: nextName(nodes), weight, zone: smallestZone(nodes) } };
    this.rows.push(row);
    return row;
  }

  /**
   * Adds a node for each name, of another's weight and zone.
   *
   * @param {api.Node} like
   * @param {string[]} names
   */
  addLike({ weight, zone }, names) {
    this.rows = this.rows.concat(names.map((name) => ({ node: { name, weight, zone } })));
  }

  /** @param {Row} row */
  remove(row) {
    if (row.original) row.removed = true;
    else this.rows = this.rows.filter((other) => other !== row);
  }

  /**
   * Keeps the hash tag, even past algorithms that take none, and drops other options.
   * Going back to the stored algorithm brings its options back.
   *
   * @param {api.Algorithm} algorithm
   */
  switchTo({ name, options }) {
    const stored = settingsOf(this.base);
    if ("hash_tag" in this.settings.options) this.hashTag = this.settings.options.hash_tag;
    if (name === stored.algorithm) this.hashTag = hashTagOf(stored);
    const carried = options.some((option) => option.name === "hash_tag") ? { hash_tag: this.hashTag } : {};
    this.settings.algorithm = name;
    this.settings.options = name === stored.algorithm ? stored.options : carried;
  }

  /**
   * Returns the same edits, made to another topology. Where both changed one
   * field, the edit wins; an edited node that the other lacks is added again.
   *
   * @param {api.Topology} base
   */
  onto(base) {
    const next = new Draft(base);
    next.settings = mergeSettings(settingsOf(this.base), this.settings, next.settings);
    const theirs = new Map(next.rows.map((row) => [row.node.name, row]));
    for (const row of this.rows.filter(statusOf)) {
      const match = theirs.get((row.original ?? row.node).name);
      if (match) Object.assign(match, { node: merge(row.original ?? {}, row.node, match.node), removed: row.removed });
      else if (!row.removed) next.rows.push({ node: { ...row.node } });
    }
    return next;
  }
}

/** @param {Row} row */
export function statusOf({ node, original, removed }) {
  if (removed) return "removed";
  if (!original) return "added";
  return differences(original, node).length > 0 ? "edited" : "";
}

/**
 * @param {api.Topology} topology
 * @returns {Settings}
 */
export function settingsOf({ algorithm = "hrw", replicas = 1, options }) {
  return { algorithm, replicas, options: { ...options } };
}

/** @param {Settings} settings */
function hashTagOf({ algorithm, options }) {
  return fixedHashTags[algorithm] ?? options.hash_tag;
}

/**
 * Names the fields whose values are not the same.
 *
 * @param {Record<string, unknown>} before
 * @param {Record<string, unknown>} after
 */
export function differences(before, after) {
  return Object.keys({ ...before, ...after }).filter((field) => before[field] !== after[field]);
}

/**
 * @param {Record<string, unknown>} fields
 * @param {string} whose
 */
function checkNumbers(fields, whose) {
  const field = Object.keys(fields).find((name) => Number.isNaN(fields[name]));
  if (field) throw new Error(`Type a number for the ${field}${whose}.`);
}

/**
 * Makes the change from `before` to `mine` on a copy of `theirs`.
 *
 * @template {Record<string, unknown>} T
 * @param {Record<string, unknown>} before
 * @param {T} mine
 * @param {T} theirs
 * @returns {T}
 */
function merge(before, mine, theirs) {
  const given = differences(before, mine).map((field) => [field, mine[field]]);
  return { ...theirs, ...Object.fromEntries(given) };
}

/**
 * Options belong to their algorithm, so they merge only while both sides agree on it.
 *
 * @param {Settings} before
 * @param {Settings} mine
 * @param {Settings} theirs
 * @returns {Settings}
 */
function mergeSettings(before, mine, theirs) {
  const replicas = mine.replicas === before.replicas ? theirs.replicas : mine.replicas;
  if (mine.algorithm === theirs.algorithm) return { ...mine, replicas, options: merge(before.options, mine.options, theirs.options) };
  const untouched = mine.algorithm === before.algorithm && differences(before.options, mine.options).length === 0;
  return { ...(untouched ? theirs : mine), replicas };
}

/**
 * Counts on from the last name that has a number: after cache-09 comes cache-10.
 *
 * @param {api.Node[]} nodes
 */
function nextName(nodes) {
  const taken = new Set(nodes.map((node) => node.name));
  const [, prefix = "node-", digits = "0", suffix = ""] = /^(.*?)(\d{1,9})(\D*(?::\d+)?)$/.exec(nodes.at(-1)?.name ?? "") ?? [];
  for (let n = Number(digits) + 1; ; n++) {
    const name = prefix + String(n).padStart(digits.length, "0") + suffix;
    if (!taken.has(name)) return name;
  }
}

/** @param {api.Node[]} nodes */
function smallestZone(nodes) {
  const zones = [...Map.groupBy(nodes, (node) => node.zone)];
  return zones.sort(([, a], [, b]) => a.length - b.length)[0]?.[0];
}
