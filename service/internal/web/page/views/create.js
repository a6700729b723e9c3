// Makes a new set.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
import { call } from "../lib/api.js";
import { field, fill, h, name } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { links } from "../lib/links.js";
import { Latest, typingPause } from "../lib/timing.js";
import { Draft } from "../model/draft.js";
import { unsaved } from "../model/unsaved.js";
import { isActive } from "../model/watch.js";
import { confirmWrite } from "../parts/confirm.js";
import { Discard } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { announce, errorNotice } from "../parts/notices.js";
import { nodeTable } from "../parts/nodes.js";

/** @param {Visit} visit */
export async function createView({ signal }) {
  const { algorithms } = await call("get", "/algorithms", { signal });
  return new CreateView(algorithms, signal).element;
}

class CreateView {
  #name = h("input", {
    name: "set", required: true, autofocus: true, autocomplete: "off", placeholder: "cache",
    pattern: "[A-Za-z0-9][\\w.\\-]*", title: "Letters, digits, dots, hyphens and underscores",
    oninput: () => this.#check(),
  });
  #failure = h("div", { className: "slot" });
  #make = h("button", { className: "primary", onclick: () => this.#confirm() }, "Make set…");
  #discard = new Discard(() => {
    const [name, draft] = [this.#name.value, this.#draft];
    this.#begin("", this.#empty());
    return () => this.#begin(name, draft);
  });
  /** @type {api.Topology | undefined} The draft as the server resolves it. */
  #topology;
  #algorithms;
  #draft;
  #editor;
  #latest;

  /**
   * @param {api.Algorithm[]} algorithms
   * @param {AbortSignal} signal
   */
  constructor(algorithms, signal) {
    this.#algorithms = algorithms;
    this.#draft = unsaved.work.get("")?.draft ?? this.#empty();
    this.#editor = new Editor(this.#draft, algorithms, () => this.#check());
    this.#latest = new Latest(signal, (error) => this.#settle(undefined, error));
    this.element = h("div", { className: "stack medium" }, h("h1", {}, "New set"),
      h("section", { className: "card stack" }, field("Name", this.#name), this.#editor.element,
        h("footer", { className: "stack tight" }, this.#failure, h("div", { className: "actions" }, this.#discard.element, this.#make))));
    this.#begin(unsaved.newName, this.#draft);
  }

  #empty() {
    return new Draft({ algorithm: this.#algorithms[0]?.name, nodes: [] });
  }

  /**
   * @param {string} name
   * @param {Draft} draft
   */
  #begin(name, draft) {
    [this.#name.value, this.#draft] = [name, draft];
    unsaved.work.set("", { draft });
    this.#editor.show(draft);
    this.#check();
  }

  #check() {
    unsaved.newName = this.#name.value;
    this.#discard.update(this.#name.value !== "" || this.#draft.edited);
    this.#make.disabled = true;
    this.#latest.run(async (signal) => {
      const base = await this.#editor.topology(signal);
      this.#settle(base.nodes.length > 0 ? (await call("post", "/resolve", { body: { base }, signal })).topology : undefined);
    }, typingPause);
  }

  /**
   * @param {api.Topology | undefined} topology
   * @param {unknown} [error]
   */
  #settle(topology, error) {
    const way = this.#editor.blame(error);
    this.#topology = topology;
    this.#make.disabled = !topology;
    fill(this.#failure, error !== undefined && errorNotice(error, way));
  }

  async #confirm() {
    const [set, topology] = [this.#name.value, this.#topology];
    if (!topology || !this.#name.reportValidity()) return;
    const { algorithm, replicas = 1, options = {}, nodes } = topology;
    const facts = [algorithm, count(nodes.length, "node"), count(replicas, "replica"), ...Object.entries(options).map((option) => option.join(" "))];
    const outcome = await confirmWrite({
      title: `Make the set ${set}?`,
      verb: "Make set",
      details: [h("p", {}, name(facts.join(" · "))), nodeTable(nodes), h("p", { className: "muted" }, "Its first version is active at once.")],
      write: (comment) => call("post", "/sets/{set}/versions", { path: { set }, query: { expect: 0, comment }, body: topology }),
      holds: () => isActive(set, topology),
    });
    if (outcome === "conflict") fill(this.#failure, errorNotice(`There is a set named ${set} already. Choose another name.`));
    if (outcome !== "done") return;
    unsaved.work.delete("");
    unsaved.newName = "";
    announce(`Made the set ${set}.`);
    location.hash = links.set(set);
  }
}
