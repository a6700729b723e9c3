// Bars for shares, and the table of each node's share before and after.

/** @import * as api from "contract" */
/** @import { Layout } from "./table.js" */
import { card, h, name, svg } from "../lib/dom.js";
import { byName, noise, percent, percentChange } from "../lib/format.js";
import { PagedTable } from "./table.js";

const pageSize = 12;

/**
 * A bar with a mark where it would ideally end. Both are parts of the full width.
 * Screen readers skip it, as it only repeats figures that stand beside it.
 *
 * @param {number} value
 * @param {number} mark
 */
export function meter(value, mark) {
  return svg("svg", { class: "meter", "aria-hidden": "true" },
    svg("rect", { class: "track", width: "100%" }),
    svg("rect", { class: "after", width: length(value) }),
    svg("line", { class: "mark", x1: length(mark), x2: length(mark), y2: "100%" }));
}

/** @param {Record<string, string>} entries The class of each swatch, and what it stands for. */
export function legend(entries) {
  return h("div", { className: "legend", ariaHidden: "true" },
    Object.entries(entries).map(([kind, text]) => h("span", {}, h("i", { className: kind }), text)));
}

/** @param {number} part */
function length(part) {
  return `${(100 * Math.min(part || 0, 1)).toFixed(2)}%`;
}

/** Each node's share of all copies, on both sides of a change. */
export class ShareBars {
  /** @type {PagedTable<api.NodeDiff>} */
  #table = new PagedTable(pageSize, (node) => `${node.name} ${node.change}`);
  element = card("Share of each node", legend({ before: "Before", after: "After" }), this.#table.element);

  /** @param {api.Diff} diff */
  show({ nodes }) {
    const sorted = nodes.toSorted((a, b) => byName(a.name, b.name));
    if (nodes.length > pageSize) sorted.sort((a, b) => interest(b) - interest(a));
    this.#table.show(layout(nodes.reduce((most, node) => Math.max(most, node.before, node.after), 0)), sorted);
  }
}

/**
 * Where not all fit on a page, edited nodes come first, and then those whose share changes most.
 *
 * @param {api.NodeDiff} node
 */
function interest({ change, before, after }) {
  return Number(change !== "unchanged") + Math.round(Math.abs(after - before) / noise) * noise;
}

/**
 * @param {number} largest The share that fills a bar.
 * @returns {Layout<api.NodeDiff>}
 */
function layout(largest) {
  return {
    label: "Shares",
    columns: [
      { title: "Node", kind: "subject", cell: (node) => h("div", { className: "line" }, name(node.name),
        node.change !== "unchanged" && h("span", { className: `badge ${node.change}` }, node.change)) },
      { title: "Before and after", kind: "bar untitled", cell: (node) => svg("svg", { class: "pair", "aria-hidden": "true" },
        svg("rect", { class: "before", width: length(node.before / largest) }),
        svg("rect", { class: "after", y: 7, width: length(node.after / largest) })) },
      { title: "Before", kind: "figure muted", cell: (node) => percent(node.before) },
      { title: "After", kind: "figure", cell: (node) => percent(node.after) },
      { title: "Change", kind: "figure long muted optional", cell: (node) => percentChange(node.before, node.after) },
    ],
  };
}
