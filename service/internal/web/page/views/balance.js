// The Balance tab: whether the load is even, where it is highest, and which outage would hurt most.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
/** @import { Column } from "../parts/table.js" */
import { call } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { byName, load, percent } from "../lib/format.js";
import { Latest } from "../lib/timing.js";
import { searchTexts } from "../model/node.js";
import { legend, meter } from "../parts/bars.js";
import { hashingNote } from "../parts/hashing.js";
import { nodeLine } from "../parts/nodes.js";
import { errorNotice, warningNotices } from "../parts/notices.js";
import { Outages } from "../parts/outages.js";
import { methodNote } from "../parts/summary.js";
import { PagedTable } from "../parts/table.js";

/** @type {Record<api.Balance["verdict"], string>} */
const verdicts = { even: "Even", uneven: "Uneven", unclear: "Too few keys to tell" };

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function balanceTab(watch, { signal }) {
  const outages = new Outages(signal);
  /** @type {PagedTable<api.Share>} */
  const zoneTable = new PagedTable(10);
  /** @type {PagedTable<api.Share>} */
  const nodeTable = new PagedTable(20);
  const key = () => legend({ after: "Load", mark: "Its weight’s share" });
  const verdict = h("div", {});
  const zones = Object.assign(card("Zones", key(), zoneTable.element), { hidden: true });
  const [top, bottom] = [h("div", { className: "stack" }, verdict, zones), card("Nodes", key(), nodeTable.element)];
  const latest = new Latest(signal, (error) => fill(verdict, errorNotice(error)));

  /**
   * @param {api.Balance} balance
   * @param {api.Topology} topology
   */
  function draw(balance, topology) {
    const nodes = new Map(topology.nodes.map((node) => [node.name, node]));
    const about = searchTexts(topology);
    const replicated = (topology.replicas ?? 1) > 1;
    zoneTable.show({
      label: "Zones", kind: "folding", text: (zone) => zone.name, columns: columns("Zone", name, balance.zones, replicated),
    }, byLoad(balance.zones));
    nodeTable.show({
      label: "Nodes", kind: "folding", text: (share) => about(share.name),
      columns: columns("Node", (name) => nodeLine(nodes.get(name) ?? { name }), balance.nodes, replicated),
    }, byLoad(balance.nodes));
    fill(verdict, verdictCard(balance));
    zones.hidden = balance.zones.length === 0;
    top.ariaBusy = bottom.ariaBusy = "false";
  }

  watch.onActive(({ version, topology }) => {
    top.ariaBusy = bottom.ariaBusy = "true";
    latest.run(async (signal) => draw(await call("get", "/balance", { query: { set: watch.name, version }, signal }), topology));
    outages.show(watch.name, version, topology);
  });
  return h("div", { className: "stack" }, h("div", { className: "columns" }, top, outages.element), bottom);
}

/** @param {api.Balance} balance */
function verdictCard(balance) {
  const { verdict, fullest, warnings, hashing } = balance;
  return card("Load", methodNote(balance),
    h("p", { className: `verdict ${verdict}` }, verdicts[verdict]),
    load(fullest.load) === load(1)
      ? h("p", {}, "No node holds more than its weight’s share.")
      : h("p", {}, "The most loaded node, ", h("strong", {}, name(fullest.name)), `, holds ${load(fullest.load)} its weight’s share.`),
    warningNotices(warnings),
    hashingNote(hashing));
}

/** @param {api.Share[]} shares */
function byLoad(shares) {
  return shares.toSorted((a, b) => b.load - a.load || byName(a.name, b.name));
}

/**
 * @param {string} title
 * @param {(name: string) => HTMLElement} subject
 * @param {api.Share[]} shares
 * @param {boolean} replicated Whether copies differ from keys.
 * @returns {Column<api.Share>[]}
 */
function columns(title, subject, shares, replicated) {
  const full = 1.1 * shares.reduce((most, share) => Math.max(most, share.load), 1);
  /** @type {Column<api.Share>} */
  const copies = { title: "Copies", kind: "figure muted", cell: (share) => percent(share.copies) };
  return [
    { title, kind: "subject", cell: (share) => subject(share.name) },
    { title: "Load as a bar", kind: "bar untitled", cell: (share) => meter(share.load / full, 1 / full) },
    { title: "Load", kind: "figure", cell: (share) => (share.weight > 0 ? load(share.load) : "–") },
    { title: "Weight", kind: "figure muted", cell: (share) => percent(share.weight) },
    { title: "Keys", kind: replicated ? "figure muted optional" : "figure muted", cell: (share) => percent(share.keys) },
    ...(replicated ? [copies] : []),
  ];
}
