// Pasted keys, with their owners on both sides of a change.

/** @import { Layout } from "./table.js" */
/** @import { Sides } from "./preview.js" */
import { call } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { Latest, typingPause } from "../lib/timing.js";
import { errorNotice } from "./notices.js";
import { PagedTable } from "./table.js";

/** @typedef {{key: string, before: string[], after: string[], moved: boolean}} Owners */

/** The keys stay as the user goes from view to view. */
let pasted = "";

/** @type {Layout<Owners>} */
const layout = {
  label: "Keys",
  columns: [
    { title: "Key", kind: "subject", cell: (row) => name(row.key) },
    { title: "Before", kind: "owners", cell: (row) => owners(row.before, row.after, "removed") },
    { title: "After", kind: "owners", cell: (row) => owners(row.after, row.before, "added") },
    { title: "Fate", kind: "fate untitled", cell: (row) => row.moved && h("span", { className: "badge edited" }, "moves") },
  ],
};

export class KeyLookup {
  #input = h("textarea", {
    rows: 3, value: pasted, spellcheck: false, ariaLabel: "Keys, one a line", placeholder: "Paste keys, one a line",
    oninput: () => this.show(this.#sides),
  });
  #total = h("span", { className: "muted", role: "status" });
  #output = h("div", { className: "slot" });
  /** @type {PagedTable<Owners>} */
  #table = new PagedTable(10, (row) => [row.key, ...row.before, ...row.after, row.moved ? "moves" : ""].join(" "));
  element = card("Look up keys", this.#total, this.#input, this.#output);

  /** @type {Sides | undefined} */
  #sides;
  #latest;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#latest = new Latest(signal, (error) => this.#draw("", errorNotice(error)));
  }

  /** @param {Sides | undefined} sides Undefined while there is no valid change to look through. */
  show(sides) {
    this.#sides = sides;
    pasted = this.#input.value;
    const keys = pasted.split("\n").filter((line) => line.trim() !== "");
    this.#latest.run(async (signal) => {
      if (!sides || keys.length === 0) return this.#draw("");
      const rows = await locate(sides, keys, signal);
      const moved = rows.filter((row) => row.moved).length;
      this.#table.show(layout, rows);
      this.#draw(`${number(moved)} of ${count(rows.length, "key")} ${moved === 1 ? "moves" : "move"}`, this.#table.element);
    }, typingPause);
  }

  /**
   * @param {string} total
   * @param {HTMLElement} [output]
   */
  #draw(total, output) {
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
