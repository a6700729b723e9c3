// What the loss of each node or zone would do, worst first.

/** @import * as api from "contract" */
/** @import { Column } from "./table.js" */
import { call } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { load, percent } from "../lib/format.js";
import { Latest } from "../lib/timing.js";
import { searchTexts } from "../model/node.js";
import { switcher } from "./controls.js";
import { errorNotice } from "./notices.js";
import { PagedTable } from "./table.js";

/** @type {Column<api.Outage>[]} */
const columns = [
  { title: "Lost", kind: "subject", cell: ({ lost }) => name(lost) },
  { title: "Moves", kind: "figure muted", cell: ({ moved }) => percent(moved) },
  { title: "No copy left", kind: "figure long muted", cell: ({ no_owner_kept }) => percent(no_owner_kept) },
  { title: "Fullest node", kind: "figure long", cell: ({ growth }) => (growth ? load(growth) : "–") },
];

export class Outages {
  #units = h("div", {});
  #body = h("div", { className: "stack" });
  /** @type {PagedTable<api.Outage>} */
  #table = new PagedTable(5);
  element = card("Worst outage", this.#units, this.#body);
  #chosen = "Of a node";
  #latest;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#latest = new Latest(signal, (error) => this.#draw(errorNotice(error)));
  }

  /**
   * @param {string} set
   * @param {number} version
   * @param {api.Topology} topology
   */
  show(set, version, topology) {
    const zoned = topology.nodes.some((node) => node.zone);
    const by = zoned && this.#chosen === "Of a zone" ? "zone" : "node";
    fill(this.#units, zoned && switcher(["Of a node", "Of a zone"], this.#chosen, (label) => {
      this.#chosen = label;
      this.show(set, version, topology);
    }));
    this.#body.ariaBusy = "true";
    this.#latest.run(async (signal) => {
      const { outages } = await call("get", "/outages", { query: { set, version, by }, signal });
      const about = searchTexts(topology);
      this.#table.show({ label: "Outages", kind: "folding", columns, text: ({ lost }) => about(lost) }, outages);
      this.#draw(outages.slice(0, 1).map(inWords), this.#table.element);
    });
  }

  /** @param {import("../lib/dom.js").Child[]} children */
  #draw(...children) {
    this.#body.ariaBusy = "false";
    fill(this.#body, ...children);
  }
}

/** @param {api.Outage} outage */
function inWords({ lost, moved, fullest, growth = 0 }) {
  return h("p", {}, "Losing ", h("strong", {}, name(lost)), fullest
    ? [` moves ${percent(moved)} of the keys. Then `, h("strong", {}, name(fullest.name)), ` is fullest, with ${load(growth)} its usual share.`]
    : " leaves no node.");
}
