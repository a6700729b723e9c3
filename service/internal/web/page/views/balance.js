// The Balance tab: each zone's and node's share of the keys, beside its share of the weight.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
/** @import { Column } from "../parts/table.js" */
import { call } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { byName, percent } from "../lib/format.js";
import { Latest } from "../lib/timing.js";
import { labelsOf, searchText } from "../model/node.js";
import { legend, meter } from "../parts/bars.js";
import { errorNotice, warningNotices } from "../parts/notices.js";
import { methodNote } from "../parts/summary.js";
import { PagedTable } from "../parts/table.js";

/** @typedef {api.Share & {node?: api.Node}} Holder A node, or a zone. */

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function balanceTab(watch, { signal }) {
  const element = h("div", { className: "stack" });
  /** @type {PagedTable<Holder>} */
  const zoneTable = new PagedTable(10, (zone) => zone.name);
  /** @type {PagedTable<Holder>} */
  const nodeTable = new PagedTable(30, ({ name, node }) => (node ? searchText(node) : name));
  const latest = new Latest(signal, (error) => fill(element, errorNotice(error)));

  watch.subscribe(() => watch.state === "live" && latest.run(async (signal) => {
    const { version, topology } = watch.active;
    const balance = await call("get", "/balance", { query: { set: watch.name, version }, signal });
    const shares = new Map(balance.nodes.map((share) => [share.name, share]));
    const nodes = topology.nodes.map((node) => ({ name: node.name, weight: 0, keys: 0, copies: 0, ...shares.get(node.name), node }))
      .sort((a, b) => byName(a.node.zone ?? "", b.node.zone ?? "") || byName(a.name, b.name));
    const replicated = (topology.replicas ?? 1) > 1;
    zoneTable.show({ label: "Zones", columns: columns("Zone", balance.zones, replicated) }, balance.zones);
    nodeTable.show({ label: "Nodes", columns: columns("Node", nodes, replicated), group: ({ node }) => node?.zone }, nodes);

    const key = () => legend({ after: `Share of ${replicated ? "copies" : "keys"}`, mark: "Share of weight" });
    fill(element,
      warningNotices(balance.warnings),
      balance.zones.length > 0 && card("Zones", key(), zoneTable.element),
      card("Nodes", key(), nodeTable.element, methodNote(balance)));
  }));
  return element;
}

/**
 * @param {string} title
 * @param {Holder[]} holders
 * @param {boolean} replicated Whether copies differ from keys.
 * @returns {Column<Holder>[]}
 */
function columns(title, holders, replicated) {
  const full = 1.1 * holders.reduce((most, holder) => Math.max(most, holder.copies, holder.weight), 0);
  /** @type {Column<Holder>} */
  const copies = { title: "Copies", kind: "figure", cell: (holder) => percent(holder.copies) };
  return [
    { title, kind: "subject", cell: ({ name: text, node }) => h("div", { className: "line" }, name(text),
      node?.down && h("span", { className: "badge down" }, "down")) },
    { title: "Details", kind: "details untitled muted optional", cell: ({ node }) => node &&
      name([`weight ${node.weight}`, node.address, ...labelsOf(node)].filter(Boolean).join(" · ")) },
    { title: "Share", kind: "bar untitled", cell: (holder) => meter(holder.copies / full, holder.weight / full) },
    { title: "Weight", kind: "figure muted", cell: (holder) => percent(holder.weight) },
    { title: "Keys", kind: replicated ? "figure optional" : "figure", cell: (holder) => percent(holder.keys) },
    ...(replicated ? [copies] : []),
  ];
}
