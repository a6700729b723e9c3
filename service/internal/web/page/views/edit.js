// The Preview tab: edit the active version, see what would move, and apply it.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Work } from "../model/unsaved.js" */
/** @import { Watch } from "../model/watch.js" */
/** @import { Question } from "../parts/confirm.js" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { links } from "../lib/links.js";
import { typingPause } from "../lib/timing.js";
import { carry } from "../model/carry.js";
import { Draft } from "../model/draft.js";
import { asPatch, largestShare, needsRollout } from "../model/rollout.js";
import { unsaved } from "../model/unsaved.js";
import { isActive } from "../model/watch.js";
import { changeList, changesOf } from "../parts/changes.js";
import { confirmWrite } from "../parts/confirm.js";
import { settleConflicts } from "../parts/conflicts.js";
import { Discard } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { announce, changedNotice, errorNotice } from "../parts/notices.js";
import { Preview } from "../parts/preview.js";
import { startStep } from "../parts/steps.js";
import { summary } from "../parts/summary.js";

/**
 * @param {Watch} watch
 * @param {Visit} visit
 * @param {api.Algorithm[]} algorithms
 */
export function editTab(watch, visit, algorithms) {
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
  #store = h("button", { title: "Store a version to activate later", onclick: () => this.#storeEdits() }, "Store…");
  #apply = h("button", { className: "primary", onclick: () => this.#applyEdits() });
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
    const { set, state } = this.#watch;
    this.#store.disabled = !result?.diff.changed || this.#behind || state === "deleted";
    this.#apply.disabled = this.#store.disabled || Boolean(set.rollout && result && !asPatch(result.diff));
    if (result || !this.#apply.firstChild) fill(this.#apply, needsRollout(set, result?.diff) ? "Roll out…" : "Apply…");
    if (result || error) {
      const way = this.#editor.blame(error);
      fill(this.#failure, way && errorNotice(error, way));
    }
    if (!edited) fill(this.#status, "Edit a node to see what would move.");
    else if (result) fill(this.#status, `${count(changesOf(result.diff).length, "change")}, moving ${percent(largestShare(result.diff))}`);
    else fill(this.#status, error ? "These edits cannot be previewed." : "Recomputing…");
  }

  /** Makes exactly the change that was previewed, if the set is still as it was. */
  async #applyEdits() {
    const [{ result }, state] = [this.#preview, this.#watch.set];
    if (!result) return;
    const { set, after, diff } = result;
    const [path, expect, nodes] = [{ set }, state.revision, state.rollout && !after.table && asPatch(diff)];
    if (needsRollout(state, diff)) {
      if (await this.#confirm(startStep(result, expect))) location.hash = links.set(set, "rollout");
      return;
    }
    const done = await this.#confirm({
      title: `Apply these edits to ${nodes ? "both sides of the rollout of " : ""}${set}?`,
      verb: "Apply",
      details: [changeList(result), summary(diff)],
      write: (comment) => (nodes
        ? call("patch", "/sets/{set}/nodes", { path, body: { nodes, expect, comment } })
        : call("post", "/sets/{set}/versions", { path, query: { activate: true, expect, comment }, body: after })),
      holds: () => isActive(set, after),
    });
    if (done) announce(`Version ${this.#watch.set.active} is now active.`);
  }

  async #storeEdits() {
    const [{ result }, expect] = [this.#preview, this.#watch.set.revision];
    if (!result) return;
    const { set, from, after, diff } = result;
    let version = 0;
    const done = await this.#confirm({
      title: "Store these edits, to activate later?",
      verb: "Store",
      details: [changeList(result), summary(diff)],
      write: async (comment) => ({ version } = await call("post", "/sets/{set}/versions", { path: { set }, query: { expect, comment }, body: after })),
      holds: async () => false, // Storing the same again gives the same version.
    });
    if (!done) return;
    announce(`Version ${version} is stored.`);
    location.hash = links.compare(set, from, version);
  }

  /** @param {Question} question */
  async #confirm(question) {
    this.#confirming = true;
    const outcome = await confirmWrite(question);
    if (outcome !== "cancelled") await this.#watch.refresh();
    this.#confirming = false;
    if (outcome === "conflict") announce("Nothing was stored, as someone else changed the set. Your edits are kept.");
    if (outcome === "done") this.#begin();
    else this.#follow();
    return outcome === "done";
  }
}
