// The choice of two stored versions.

/** @import * as api from "contract" */
import { field, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { versionText } from "../model/log.js";
import { search } from "./table.js";

/** The menus hold the newest versions, and any other is found by searching. */
const [mostOffered, mostFound] = [50, 5];

export class VersionChoice {
  from = 0;
  to = 0;
  #fromMenu = h("select", { name: "from", onchange: () => this.#choose(Number(this.#fromMenu.value), this.to) });
  #toMenu = h("select", { name: "to", onchange: () => this.#choose(this.from, Number(this.#toMenu.value)) });
  #query = h("input", { type: "search", name: "find", placeholder: "Number or comment", oninput: () => this.#drawFound() });
  #found = h("ul", { className: "found slot", ariaLabel: "Versions found" });
  element = h("div", { className: "stack tight" },
    h("div", { className: "fields even" }, field("From", this.#fromMenu), field("To", this.#toMenu), field("Find a version", this.#query)),
    this.#found);

  /** @type {api.VersionSummary[]} */
  #versions = [];
  #choose;

  /** @param {(from: number, to: number) => void} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {number} active
   * @param {api.VersionSummary[]} versions Newest first.
   */
  show(active, versions = this.#versions) {
    this.#versions = versions;
    const comments = new Map(versions.map(({ version, comment }) => [version, comment]));
    const numbers = [...new Set([...[...comments.keys()].slice(0, mostOffered), active, this.from, this.to])].sort((a, b) => b - a);
    /** @type {(chosen: number) => HTMLElement[]} */
    const options = (chosen) => numbers.map((n) => h("option", { value: String(n), selected: n === chosen },
      `Version ${n}`, n === active && " (active)", comments.get(n) && ` · ${comments.get(n)?.slice(0, 60)}`));
    fill(this.#fromMenu, options(this.from));
    fill(this.#toMenu, options(this.to));
    this.#drawFound();
  }

  #drawFound() {
    if (this.#query.value.trim() === "") return void fill(this.#found);
    const found = search(this.#versions, versionText, this.#query.value);
    fill(this.#found,
      found.slice(0, mostFound).map(({ version, comment }) => h("li", { className: "line" },
        h("p", { className: "grow" }, h("strong", {}, `Version ${version} `), h("bdi", {}, comment)),
        h("button", { ariaLabel: `From version ${version}`, onclick: () => this.#choose(version, this.to) }, "From"),
        h("button", { ariaLabel: `To version ${version}`, onclick: () => this.#choose(this.from, version) }, "To"))),
      found.length === 0 && h("li", { className: "muted" }, "No match"),
      found.length > mostFound && h("li", { className: "muted" }, `and ${count(found.length - mostFound, "more version")}`));
  }
}
