// Pasted keys, with their owners on both sides of a change.

/** @import { Column } from "./table.js" */
/** @import { Sides } from "./preview.js" */
import { call } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { Latest, typingPause } from "../lib/timing.js";
import { searchTexts } from "../model/node.js";
import { unsaved } from "../model/unsaved.js";
import { errorNotice } from "./notices.js";
import { PagedTable } from "./table.js";

/** @typedef {{key: string, before: string[], after: string[], moved: boolean}} Owners */

/** @type {Column<Owners>[]} */
const columns = [
  { title: "Key", kind: "subject", cell: (row) => name(row.key) },
  { title: "Before", kind: "owners", cell: (row) => owners(row.before, row.after, "removed") },
  { title: "After", kind: "owners", cell: (row) => owners(row.after, row.before, "added") },
  { title: "Fate", kind: "fate untitled", cell: (row) => row.moved && h("span", { className: "badge edited" }, "moves") },
];

export class KeyLookup {
  #input = h("textarea", {
    rows: 3, value: unsaved.keys, spellcheck: false, ariaLabel: "Keys, one a line", placeholder: "Paste keys, one a line",
    oninput: () => {
      unsaved.keys = this.#input.value;
      this.show(this.#sides);
    },
  });
  #total = h("span", { className: "muted", role: "status" });
  #output = h("div", { className: "slot" });
  /** @type {PagedTable<Owners>} */
  #table = new PagedTable(10);
  element = card("Look up keys", this.#total, this.#input, this.#output);

  /** @type {Sides | undefined} */
  #sides;
  #latest;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#latest = new Latest(signal, (error) => this.#draw("", errorNotice(error)));
  }

  /** Dims the owners, until those of the next change are shown. */
  markStale() {
    this.#total.ariaBusy = this.#output.ariaBusy = "true";
  }

  /** @param {Sides | undefined} sides Undefined while there is no valid change to look through. */
  show(sides) {
    this.#sides = sides;
    this.markStale();
    const keys = this.#input.value.split("\n").filter((line) => line.trim() !== "");
    this.#latest.run(async (signal) => {
      if (!sides || keys.length === 0) return this.#draw("");
      const rows = await locate(sides, keys, signal);
      const moved = rows.filter((row) => row.moved).length;
      const about = searchTexts(sides.before, sides.after);
      /** @type {(row: Owners) => string} */
      const text = (row) => [row.key, ...row.before.map(about), ...row.after.map(about), row.moved ? "moves" : ""].join(" ");
      this.#table.show({ label: "Keys", kind: "folding keys", columns, text }, rows);
      this.#draw(`${number(moved)} of ${count(rows.length, "key")} ${moved === 1 ? "moves" : "move"}`, this.#table.element);
    }, typingPause);
  }

  /**
   * @param {string} total
   * @param {HTMLElement} [output]
   */
  #draw(total, output) {
    this.#total.ariaBusy = this.#output.ariaBusy = "false";
    fill(this.#total, total);
    fill(this.#output, output);
  }
}

/**
 * A proposal cannot be located in, but a diff lists every key whose owners differ.
 *
 * @param {Sides} sides
 * @param {string[]} keys
 * @param {AbortSignal} signal
 * @returns {Promise<Owners[]>}
 */
async function locate({ set, from, to, after }, keys, signal) {
  const [{ results }, { moves = [] }] = await Promise.all([
    call("post", "/locate", { query: { set, version: from }, body: { keys }, signal }),
    call("post", "/diff", { query: { set, from, to, limit: 0 }, body: { keys, proposal: to ? undefined : after }, signal }),
  ]);
  const moved = new Map(moves.map((move) => [move.key, move.to]));
  return results.map(({ key, nodes }) => ({ key, before: nodes, after: moved.get(key) ?? nodes, moved: moved.has(key) }));
}

/**
 * @param {string[]} nodes
 * @param {string[]} others The owners on the other side.
 * @param {"added" | "removed"} kind How to mark an owner that is not among them.
 */
function owners(nodes, others, kind) {
  if (nodes.length === 0) return h("span", { className: "muted" }, "no fixed owner");
  return nodes.map((node) => h("div", { className: others.includes(node) ? "" : kind }, name(node)));
}
