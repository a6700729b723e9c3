// The flow diagram. The bands are SVG that stretches to any width, and the labels
// beside them are HTML, so that they keep their size and shorten by themselves.

/** @import { End, Link } from "../model/flows.js" */
import { h, name, svg } from "../lib/dom.js";
import { percent } from "../lib/format.js";

/** In pixels: the thickness of all bands together, the least room for a label, and the gap between ends. */
const thickness = 150;
const labelHeight = 19;
const gap = 6;

/**
 * @typedef {object} Slot Where an end is drawn.
 * @property {End} end
 * @property {number} top Of its label.
 * @property {number} height Of its label.
 * @property {number} free Where its next band starts.
 */

/** @param {{sources: End[], targets: End[], links: Link[]}} flows */
export function sankey({ sources, targets, links }) {
  const scale = thickness / links.reduce((total, link) => total + link.share, 0);
  const height = Math.max(extent(sources, scale), extent(targets, scale));
  const [left, right] = [stack(sources, scale, height), stack(targets, scale, height)];
  const bands = left.flatMap((from) => right.flatMap((to) => {
    const link = links.find((other) => other.from === from.end && other.to === to.end);
    return link ? [band(from, to, link.share, scale)] : [];
  }));
  const drawing = svg("svg", { viewBox: `0 0 100 ${height}`, height, preserveAspectRatio: "none", role: "list", "aria-label": "Flows" },
    svg("linearGradient", { id: "flow" }, svg("stop", { class: "from" }), svg("stop", { class: "to", offset: 1 })),
    bands);
  return h("div", { className: "sankey" }, labels("from", left, scale), drawing, labels("to", right, scale));
}

/**
 * @param {End[]} ends
 * @param {number} scale
 */
function extent(ends, scale) {
  return ends.reduce((total, end) => total + Math.max(end.share * scale, labelHeight) + gap, -gap);
}

/**
 * Places one side's ends below each other, in the middle of the height.
 *
 * @param {End[]} ends
 * @param {number} scale
 * @param {number} total
 * @returns {Slot[]}
 */
function stack(ends, scale, total) {
  let next = (total - extent(ends, scale)) / 2;
  return ends.map((end) => {
    const [top, height] = [next, Math.max(end.share * scale, labelHeight)];
    next += height + gap;
    return { end, top, height, free: top + (height - end.share * scale) / 2 };
  });
}

/**
 * Draws a band, and takes its room at both ends.
 *
 * @param {Slot} from
 * @param {Slot} to
 * @param {number} share
 * @param {number} scale
 */
function band(from, to, share, scale) {
  const [a, b, width] = [from.free, to.free, Math.max(share * scale, 0.5)];
  from.free += share * scale;
  to.free += share * scale;
  const d = `M0,${a} C50,${a} 50,${b} 100,${b} v${width} C50,${b + width} 50,${a + width} 0,${a + width} Z`;
  return svg("path", { d, role: "listitem" }, svg("title", {}, `${from.end.label} → ${to.end.label}: ${percent(share)}`));
}

/**
 * @param {"from" | "to"} side
 * @param {Slot[]} slots
 * @param {number} scale
 */
function labels(side, slots, scale) {
  return h("ul", { className: side, ariaLabel: side === "from" ? "From" : "To" }, slots.map(({ end, height }) => {
    const edge = h("i", {});
    edge.style.height = `${Math.max(end.share * scale, 1)}px`;
    const item = h("li", { className: end.grouped ? "grouped" : "" }, name(end.label), h("span", { className: "muted" }, percent(end.share)), edge);
    item.style.height = `${height}px`;
    item.style.marginBlock = `${gap / 2}px`;
    return item;
  }));
}
