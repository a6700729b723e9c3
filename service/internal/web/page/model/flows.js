// The ways in which a diff's flows can be drawn: between nodes, kinds of change, or zones.

/** @import * as api from "contract" */
import { byName, count } from "../lib/format.js";

/**
 * @typedef {object} End A node, or a group of nodes.
 * @property {string} label
 * @property {boolean} grouped
 * @property {number} share
 *
 * @typedef {{from: End, to: End, share: number}} Link
 * @typedef {{title: string, sources: End[], targets: End[], links: Link[]}} Diagram
 */

/** A diagram with more ends on a side cannot be read. */
const mostEnds = 16;
export const mostFlows = mostEnds ** 2;

/**
 * Gives the diagrams that are whole and legible, the most telling first.
 *
 * @param {api.Diff} diff
 */
export function diagramsOf({ nodes, flows, flows_omitted, by_change, by_zone }) {
  const byNode = diagram("By node", flows_omitted > 0 ? [] : flows, (label) => ({ label, grouped: false }));
  const byZone = diagram("By zone", by_zone?.flows ?? [], (label) => ({ label: label || "no zone", grouped: true }));
  const byChange = diagram("By change", by_change.flows, (change) => {
    const [first, ...others] = nodes.filter((node) => node.change === change);
    const grouped = others.length > 0;
    return { label: grouped ? `${count(others.length + 1, "node")} ${change}` : first?.name ?? "", grouped };
  });
  return (by_change.groups.length > 1 ? [byNode, byChange, byZone] : [byNode, byZone, byChange])
    .filter(({ sources, targets, links }) => links.length > 0 && Math.max(sources.length, targets.length) <= mostEnds);
}

/**
 * Ends come by name, so that they keep their places as the figures change.
 *
 * @param {string} title
 * @param {api.Flow[]} flows
 * @param {(name: string) => Omit<End, "share">} describe
 * @returns {Diagram}
 */
function diagram(title, flows, describe) {
  /** @type {(side: "from" | "to") => Map<string, End>} */
  const ends = (side) => new Map([...Map.groupBy(flows, (flow) => flow[side])].sort(([a], [b]) => byName(a, b))
    .map(([name, own]) => [name, { ...describe(name), share: own.reduce((sum, flow) => sum + flow.share, 0) }]));
  const [sources, targets] = [ends("from"), ends("to")];
  const links = flows.flatMap((flow) => {
    const [from, to] = [sources.get(flow.from), targets.get(flow.to)];
    return from && to ? { from, to, share: flow.share } : [];
  });
  return { title, sources: [...sources.values()], targets: [...targets.values()], links };
}
