// Tables. A long one draws a page at a time and gains a filter, so its length costs little.

/** @import { Child } from "../lib/dom.js" */
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind Classes for its cells, which the style sheet sizes, and may hide on a narrow screen.
 * @property {(item: Item) => Child} cell
 */

/**
 * @template Item
 * @typedef {object} Layout
 * @property {string} label What the items are, in the plural.
 * @property {Column<Item>[]} columns
 * @property {(item: Item) => string} [rowKind] A class for its row.
 * @property {(item: Item) => string | undefined} [group] The heading to list it under.
 */

/**
 * @template Item
 * @param {Layout<Item>} layout
 * @param {Item[]} items
 */
export function table({ label, columns, rowKind, group }, items) {
  /** @type {(item: Item) => HTMLElement} */
  const row = (item) => h("tr", { className: rowKind?.(item) ?? "" },
    columns.map(({ kind, cell }) => h("td", { className: kind }, cell(item))));
  return h("table", { ariaLabel: label },
    h("thead", {}, h("tr", {}, columns.map(({ title, kind }) => h("th", { className: kind, scope: "col" }, h("span", {}, title))))),
    [...Map.groupBy(items, (item) => group?.(item))].map(([heading, members]) => h("tbody", {},
      heading && h("tr", { className: "group" }, h("th", { scope: "rowgroup" }, h("bdi", {}, heading))),
      members.map(row))));
}

/** @template Item */
export class PagedTable {
  #body = h("div", {});
  #filter = h("input", { type: "search", placeholder: "Filter", oninput: () => this.#turn(0) });
  #range = h("span", { className: "muted", role: "status" });
  #previous = h("button", { type: "button", ariaLabel: "Previous page", onclick: () => this.#turn(this.#page - 1) }, "‹");
  #next = h("button", { type: "button", ariaLabel: "Next page", onclick: () => this.#turn(this.#page + 1) }, "›");
  #controls = h("div", { className: "pager", hidden: true }, this.#filter, this.#range, this.#previous, this.#next);
  element = h("div", { className: "stack tight" }, this.#controls, this.#body);

  /** @type {{layout: Layout<Item>, items: Item[]} | undefined} */
  #shown;
  #page = 0;
  #size;
  #text;

  /**
   * @param {number} size Rows on a page.
   * @param {(item: Item) => string} text What the filter searches.
   */
  constructor(size, text) {
    this.#size = size;
    this.#text = text;
  }

  /**
   * Draws other items, keeping the filter and the page.
   *
   * @param {Layout<Item>} layout
   * @param {Item[]} items
   */
  show(layout, items) {
    this.#shown = { layout, items };
    this.#filter.ariaLabel = `Filter ${layout.label.toLowerCase()}`;
    this.#controls.hidden = items.length <= this.#size;
    if (this.#controls.hidden) this.#filter.value = "";
    this.#turn(this.#page);
  }

  /**
   * Turns to an item's page.
   *
   * @param {Item} item
   */
  reveal(item) {
    this.#filter.value = "";
    this.#turn(Math.floor((this.#shown?.items.indexOf(item) ?? 0) / this.#size));
  }

  /** @param {number} page */
  #turn(page) {
    if (!this.#shown) return;
    const { layout, items } = this.#shown;
    const words = this.#filter.value.toLowerCase().split(" ").filter(Boolean);
    const found = items.filter((item) => words.every((word) => this.#text(item).toLowerCase().includes(word)));
    this.#page = Math.max(0, Math.min(page, Math.ceil(found.length / this.#size) - 1));
    const start = this.#page * this.#size;
    const end = Math.min(start + this.#size, found.length);
    fill(this.#body, table(layout, found.slice(start, end)));
    fill(this.#range, end > 0 ? `${number(start + 1)}–${number(end)} of ${number(found.length)}` : "No match");
    // A button that was truly disabled would drop the keyboard's focus.
    this.#previous.ariaDisabled = String(start === 0);
    this.#next.ariaDisabled = String(end === found.length);
  }
}
