// Folds a diff's flows, of which there may be thousands, into few enough to draw.

/** @import * as api from "contract" */
import { byName, count, noise } from "../lib/format.js";

/**
 * @typedef {object} End One node, or a group of nodes with small flows.
 * @property {string} label
 * @property {boolean} grouped
 * @property {number} share
 *
 * @typedef {{from: End, to: End, share: number}} Link
 */

/** A side with no more nodes than this names them all. */
const allNamed = 12;
/** Otherwise it names this many at most, each carrying this part of what moves, and groups the rest. */
const mostNamed = 6;
const leastNamed = 0.03;
const mostZones = 6;

/**
 * Nothing is left out: the links add up to the diff's `copied`.
 *
 * @param {api.Diff} diff
 * @param {api.Topology} before
 * @param {api.Topology} after
 * @returns {{sources: End[], targets: End[], links: Link[]}}
 */
export function groupFlows({ flows, nodes, flows_omitted }, before, after) {
  const gained = new Map(nodes.filter((node) => node.gained > noise).map((node) => [node.name, node.gained]));
  const targets = endsOf(gained, after.nodes);
  const sent = totalsBy(flows, "from");
  const sources = endsOf(sent, before.nodes);

  // The sources of flows that the reply leaves out are unknown. Only a node whose flows are all listed keeps its name.
  const listed = totalsBy(flows, "to");
  const unlisted = [...gained].map(([to, share]) => ({ from: "", to, share: share - (listed.get(to) ?? 0) }))
    .filter((flow) => flow.share > noise);
  if (unlisted.length > 0) {
    const rest = { label: "", grouped: true, share: 0 };
    sources.set("", rest);
    for (const { name, lost } of nodes) {
      if (sources.get(name)?.grouped || Math.abs(lost - (sent.get(name) ?? lost)) > noise) sources.set(name, rest);
    }
    rest.label = count(flows_omitted + flows.filter((flow) => sources.get(flow.from) === rest).length, "small flow");
  }

  /** @type {Link[]} */
  const links = [];
  for (const { share, ...names } of [...flows, ...unlisted]) {
    const [from, to] = [sources.get(names.from), targets.get(names.to)];
    if (!from || !to) continue;
    const link = links.find((other) => other.from === from && other.to === to);
    if (link) link.share += share;
    else links.push({ from, to, share });
    from.share += share;
    to.share += share;
  }
  return { sources: inOrder(sources), targets: inOrder(targets), links };
}

/**
 * @param {api.Flow[]} flows
 * @param {"from" | "to"} side
 */
function totalsBy(flows, side) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const flow of flows) totals.set(flow[side], (totals.get(flow[side]) ?? 0) + flow.share);
  return totals;
}

/**
 * Gives each node of one side its end: its own, its zone's, or one for all the rest.
 *
 * @param {Map<string, number>} totals
 * @param {api.Node[]} nodes
 */
function endsOf(totals, nodes) {
  const largestFirst = [...totals].sort(([, a], [, b]) => b - a);
  const sum = largestFirst.reduce((total, [, share]) => total + share, 0);
  const large = largestFirst.slice(0, mostNamed).filter(([, share]) => share >= leastNamed * sum);
  const named = totals.size <= allNamed ? largestFirst : large;

  /** @type {Map<string, End>} */
  const ends = new Map(named.map(([label]) => [label, { label, grouped: false, share: 0 }]));
  const rest = nodes.filter((node) => totals.has(node.name) && !ends.has(node.name));
  const zones = Map.groupBy(rest, (node) => node.zone ?? "");
  for (const [zone, members] of zones.size <= mostZones ? zones : new Map([["", rest]])) {
    const label = count(members.length, named.length > 0 && !zone ? "other node" : "node") + (zone && ` in ${zone}`);
    const end = { label, grouped: true, share: 0 };
    for (const node of members) ends.set(node.name, end);
  }
  return ends;
}

/**
 * Nodes come by name, so that they keep their places as the figures change, and then the groups.
 *
 * @param {Map<string, End>} ends
 */
function inOrder(ends) {
  return [...new Set(ends.values())].sort((a, b) => Number(a.grouped) - Number(b.grouped) || (a.grouped ? 0 : byName(a.label, b.label)));
}
