// The Preview tab: edit the active version, see what would move, and apply it.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { links } from "../lib/links.js";
import { typingPause } from "../lib/timing.js";
import { Draft } from "../model/draft.js";
import { changeList, changesOf } from "../parts/changes.js";
import { confirmWrite } from "../parts/confirm.js";
import { Editor } from "../parts/editor.js";
import { announce, notice } from "../parts/notices.js";
import { Preview } from "../parts/preview.js";
import { largestShare, summary } from "../parts/summary.js";

/** @typedef {{draft: Draft, from: api.Version}} Work A draft, and the version that it was made from. */

/** @type {Map<string, Work>} Each set's edits, which outlive the tab. */
const unsaved = new Map();

window.addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((work) => work.draft.edited)) event.preventDefault();
});

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export async function editTab(watch, visit) {
  const { algorithms } = await call("get", "/algorithms", { signal: visit.signal });
  return new EditTab(watch, visit, algorithms).element;
}

class EditTab {
  #conflict = h("div", { className: "slot", role: "status" });
  #table = h("div", {});
  #status = h("span", { className: "muted grow" });
  #discard = h("button", { className: "quiet", onclick: () => this.#begin() }, "Discard");
  #store = h("button", { title: "Store a version to activate later", onclick: () => this.#save(false) }, "Store…");
  #apply = h("button", { className: "primary", onclick: () => this.#save(true) }, "Apply…");
  #confirming = false;
  /** @type {Editor | undefined} */
  #editor;
  #watch;
  #algorithms;
  #preview;
  #work;

  /**
   * @param {Watch} watch
   * @param {Visit} visit
   * @param {api.Algorithm[]} algorithms
   */
  constructor(watch, { canWrite, signal }, algorithms) {
    this.#watch = watch;
    this.#algorithms = algorithms;
    const actions = h("footer", { className: "actions" }, this.#status,
      h("div", { className: "line" }, this.#discard, canWrite && [this.#store, this.#apply]));
    this.#preview = new Preview(card("Nodes", undefined, this.#table, actions), signal, () => this.#drawState());
    this.element = h("div", { className: "stack" }, this.#conflict, this.#preview.element);
    this.#work = unsaved.get(watch.name) ?? this.#fresh();
    this.#begin(this.#work);
    watch.subscribe(() => this.#follow());
  }

  /** @returns {Work} */
  #fresh() {
    const { active } = this.#watch;
    return { from: active, draft: new Draft(active.topology) };
  }

  /** Whether another version is active than the draft's. A server that lost its data may reuse the number. */
  get #behind() {
    const [{ from }, { active }] = [this.#work, this.#watch];
    return from.version !== active.version || from.created !== active.created;
  }

  #begin(work = this.#fresh()) {
    this.#work = work;
    unsaved.set(this.#watch.name, work);
    this.#editor = new Editor(work.draft, this.#algorithms, () => this.#ask(typingPause));
    fill(this.#table, this.#editor.element);
    fill(this.#conflict);
    this.#ask(0);
  }

  /** @param {number} delay */
  #ask(delay) {
    const { draft, from: { version } } = this.#work;
    this.#preview.ask(() => ({
      set: this.#watch.name, from: version, to: draft.edited ? undefined : version, before: draft.base, after: draft.topology(),
    }), delay);
  }

  /** Takes up what has happened to the set. Edits are never dropped unasked. */
  #follow() {
    if (this.#confirming) return;
    if (this.#behind && !this.#work.draft.edited) return this.#begin();
    fill(this.#conflict, this.#behind && this.#conflictNotice());
    this.#drawState();
  }

  #conflictNotice() {
    const [{ from, draft }, { name, active }] = [this.#work, this.#watch];
    const carry = () => this.#begin({ from: active, draft: draft.onto(active.topology) });
    return notice("warning",
      h("p", {}, h("strong", {}, "Someone else changed this set. "),
        `Version ${active.version} is now active. Your edits to version ${from.version} are kept, and have not been applied. `,
        h("a", { href: links.compare(name, from.version, active.version) }, "See what changed")),
      h("button", { onclick: carry }, `Carry my edits onto version ${active.version}`));
  }

  #drawState() {
    const { result, error } = this.#preview;
    const { edited } = this.#work.draft;
    this.#editor?.blame(error);
    this.#discard.disabled = !edited;
    this.#store.disabled = this.#apply.disabled = !result?.diff.changed || this.#behind || this.#watch.state === "deleted";
    if (!edited) fill(this.#status, "Edit a node to see what would move.");
    else if (result) fill(this.#status, `${count(changesOf(result.diff).length, "change")}, moving ${percent(largestShare(result.diff))}`);
    else if (error) fill(this.#status, "These edits cannot be previewed.");
  }

  /**
   * Stores exactly the topology that was previewed, if the set is still as it was.
   *
   * @param {boolean} activate
   */
  async #save(activate) {
    if (!this.#preview.result) return;
    const { set, from, after, diff } = this.#preview.result;
    const expect = this.#watch.set.revision;
    this.#confirming = true;
    const outcome = await confirmWrite({
      title: activate ? `Apply these edits to ${set}?` : "Store these edits, to activate later?",
      verb: activate ? "Apply" : "Store",
      details: [changeList(diff), summary(diff)],
      write: async (comment) => {
        const { version } = await call("post", "/sets/{set}/versions", { path: { set }, query: { activate, expect, comment }, body: after });
        announce(`Version ${version} is ${activate ? "now active" : "stored"}.`);
        if (!activate) location.hash = links.compare(set, from, version);
      },
    });
    if (outcome !== "cancelled") await this.#watch.refresh();
    this.#confirming = false;
    if (outcome === "conflict") announce("Nothing was stored, as someone else changed the set. Your edits are kept.");
    if (outcome === "done") this.#begin();
    else this.#follow();
  }
}
