// The flow diagram. The labels are HTML, which wraps long names and so decides
// the height. The bands are SVG, drawn between wherever the labels come to stand.

/** @import * as api from "contract" */
/** @import { Diagram, End } from "../model/flows.js" */
import { card, fill, h, name, svg } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { diagramsOf } from "../model/flows.js";
import { switcher } from "./controls.js";

/** Of all bands together, in pixels. */
const thickness = 150;

export class Sankey {
  #choice = h("div", {});
  #figure = h("div", {});
  #unit = h("p", { className: "muted small" });
  element = card("Where keys go", this.#choice, this.#figure, this.#unit);
  /** The title of the diagram that the user chose. */
  #chosen = "";
  /** @type {ResizeObserver | undefined} */
  #observer;

  /**
   * @param {api.Diff} diff
   * @param {string} unit What the shares are of.
   */
  show(diff, unit) {
    const diagrams = diagramsOf(diff);
    const shown = diagrams.find(({ title }) => title === this.#chosen) ?? diagrams[0];
    this.element.hidden = diff.method === "unknown";
    fill(this.#choice, diagrams.length > 1 && switcher(diagrams.map(({ title }) => title), shown?.title, (title) => {
      this.#chosen = title;
      this.show(diff, unit);
    }));
    this.#observer?.disconnect();
    fill(this.#figure, shown ? this.#draw(shown) : h("p", { className: "empty" }, "No key goes to a new node."));
    fill(this.#unit, `Shares of all ${unit}`);
    this.#unit.hidden = !shown;
  }

  /** @param {Diagram} diagram */
  #draw(diagram) {
    const scale = thickness / diagram.links.reduce((total, link) => total + link.share, 0);
    const edges = new Map([...diagram.sources, ...diagram.targets].map((end) => [end, edge(end.share * scale)]));
    /** @type {(end: End) => HTMLElement} */
    const label = (end) => h("li", { className: end.grouped ? "grouped" : "" },
      name(end.label), h("span", { className: "muted" }, percent(end.share)), edges.get(end));
    const middle = h("div", { className: "bands" });
    const lists = [
      h("ul", { className: "from", ariaLabel: "From" }, diagram.sources.map(label)),
      h("ul", { className: "to", ariaLabel: "To" }, diagram.targets.map(label)),
    ];
    this.#observer = new ResizeObserver(() => fill(middle, bands(diagram, edges, middle.getBoundingClientRect(), scale)));
    for (const part of [middle, ...lists]) this.#observer.observe(part);
    return h("div", { className: "sankey" }, lists[0], middle, lists[1]);
  }
}

/** @param {number} height */
function edge(height) {
  const element = h("i", {});
  element.style.height = `${Math.max(height, 1)}px`;
  return element;
}

/**
 * @param {Diagram} diagram
 * @param {Map<End, HTMLElement>} edges
 * @param {DOMRect} room
 * @param {number} scale
 */
function bands({ sources, targets, links }, edges, room, scale) {
  const free = new Map([...edges].map(([end, element]) => [end, element.getBoundingClientRect().top - room.top]));
  /** @type {(end: End, share: number) => number} Takes room at an end, and says where. */
  const take = (end, share) => {
    const top = free.get(end) ?? 0;
    free.set(end, top + share * scale);
    return top;
  };
  const inOrder = links.toSorted((a, b) => sources.indexOf(a.from) - sources.indexOf(b.from) || targets.indexOf(a.to) - targets.indexOf(b.to));
  return svg("svg", { viewBox: `0 0 100 ${room.height}`, preserveAspectRatio: "none", role: "list", "aria-label": "Flows" },
    svg("linearGradient", { id: "flow" }, svg("stop", { class: "from" }), svg("stop", { class: "to", offset: 1 })),
    inOrder.map(({ from, to, share }) => {
      const [a, b, width] = [take(from, share), take(to, share), Math.max(share * scale, 0.5)];
      const d = `M0,${a} C50,${a} 50,${b} 100,${b} v${width} C50,${b + width} 50,${a + width} 0,${a + width} Z`;
      return svg("path", { d, role: "listitem" }, svg("title", {}, `${from.label} → ${to.label}: ${percent(share)}`));
    }));
}
