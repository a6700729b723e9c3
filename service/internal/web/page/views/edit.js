// The Preview tab: edit the active version, see what would move, and apply it.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Work } from "../model/unsaved.js" */
/** @import { Watch } from "../model/watch.js" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { links } from "../lib/links.js";
import { typingPause } from "../lib/timing.js";
import { carry } from "../model/carry.js";
import { Draft } from "../model/draft.js";
import { unsaved } from "../model/unsaved.js";
import { isActive } from "../model/watch.js";
import { changeList, changesOf } from "../parts/changes.js";
import { confirmWrite } from "../parts/confirm.js";
import { settleConflicts } from "../parts/conflicts.js";
import { Discard } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { announce, changedNotice, errorNotice } from "../parts/notices.js";
import { Preview } from "../parts/preview.js";
import { largestShare, summary } from "../parts/summary.js";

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
  #failure = h("div", { className: "slot" });
  #status = h("span", { className: "muted grow" });
  #discard = new Discard(() => {
    const work = this.#work;
    this.#begin();
    return () => this.#begin(work);
  });
  #store = h("button", { title: "Store a version to activate later", onclick: () => this.#save(false) }, "Store…");
  #apply = h("button", { className: "primary", onclick: () => this.#save(true) }, "Apply…");
  #confirming = false;
  #editor;
  #watch;
  #preview;
  #work;

  /**
   * @param {Watch} watch
   * @param {Visit} visit
   * @param {api.Algorithm[]} algorithms
   */
  constructor(watch, { canWrite, signal }, algorithms) {
    this.#watch = watch;
    this.#work = unsaved.work.get(watch.name) ?? this.#fresh();
    this.#editor = new Editor(this.#work.draft, algorithms, () => this.#ask(typingPause));
    const footer = h("footer", { className: "stack tight" }, this.#failure, h("div", { className: "actions" }, this.#status,
      h("div", { className: "line" }, this.#discard.element, canWrite && [this.#store, this.#apply])));
    this.#preview = new Preview(card("Nodes", undefined, this.#editor.element, footer), signal, () => this.#drawState());
    this.element = h("div", { className: "stack" }, this.#conflict, this.#preview.element);
    this.#begin(this.#work);
    watch.subscribe(() => this.#follow());
  }

  /** @returns {Work} */
  #fresh(draft = new Draft(this.#watch.active.topology), { version, created } = this.#watch.active) {
    return { draft, from: { version, created } };
  }

  /** Whether another version is active than the draft's. A server that lost its data may reuse the number. */
  get #behind() {
    const [{ from }, { active }] = [this.#work, this.#watch];
    return from?.version !== active.version || from.created !== active.created;
  }

  #begin(work = this.#fresh()) {
    this.#work = work;
    unsaved.work.set(this.#watch.name, work);
    this.#editor.show(work.draft);
    fill(this.#conflict, this.#behind && this.#conflictNotice());
    this.#ask(0);
  }

  /** @param {number} delay */
  #ask(delay) {
    const { draft, from: { version } = this.#watch.active } = this.#work;
    this.#preview.ask(async (signal) => ({
      set: this.#watch.name, from: version, to: draft.edited ? undefined : version, before: draft.base, after: await this.#editor.topology(signal),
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
    const [{ from = this.#watch.active, draft }, { name, active }] = [this.#work, this.#watch];
    const carryOver = () => {
      const carried = carry(draft, active.topology);
      settleConflicts(carried.conflicts, () => this.#begin(this.#fresh(carried.draft, active)));
    };
    return changedNotice(`Version ${active.version} is now active. Your edits to version ${from.version} are kept here.`,
      h("a", { href: links.compare(name, from.version, active.version) }, "See what changed"),
      h("button", { onclick: carryOver }, `Carry my edits onto version ${active.version}`));
  }

  #drawState() {
    const { result, error } = this.#preview;
    const { edited } = this.#work.draft;
    this.#discard.update(edited);
    this.#store.disabled = this.#apply.disabled = !result?.diff.changed || this.#behind || this.#watch.state === "deleted";
    if (result || error) {
      const way = this.#editor.blame(error);
      fill(this.#failure, way && errorNotice(error, way));
    }
    if (!edited) fill(this.#status, "Edit a node to see what would move.");
    else if (result) fill(this.#status, `${count(changesOf(result.diff).length, "change")}, moving ${percent(largestShare(result.diff))}`);
    else fill(this.#status, error ? "These edits cannot be previewed." : "Recomputing…");
  }

  /**
   * Stores exactly the topology that was previewed, if the set is still as it was.
   *
   * @param {boolean} activate
   */
  async #save(activate) {
    const { result } = this.#preview;
    if (!result) return;
    const { set, from, after } = result;
    const expect = this.#watch.set.revision;
    let stored = 0;
    this.#confirming = true;
    const outcome = await confirmWrite({
      title: activate ? `Apply these edits to ${set}?` : "Store these edits, to activate later?",
      verb: activate ? "Apply" : "Store",
      details: [changeList(result), summary(result.diff)],
      write: async (comment) => {
        stored = (await call("post", "/sets/{set}/versions", { path: { set }, query: { activate, expect, comment }, body: after })).version;
      },
      holds: async () => activate && isActive(set, after),
    });
    await this.#watch.refresh();
    this.#confirming = false;
    if (outcome === "conflict") announce("Nothing was stored, as someone else changed the set. Your edits are kept.");
    if (outcome !== "done") return this.#follow();
    announce(`Version ${stored || this.#watch.set.active} is ${activate ? "now active" : "stored"}.`);
    this.#begin();
    if (!activate) location.hash = links.compare(set, from, stored);
  }
}
