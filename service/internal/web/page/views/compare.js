// The Compare tab: what moves between two stored versions, and the way to activate or roll back.

/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
/** @import { Question } from "../parts/confirm.js" */
/** @import { Result } from "../parts/preview.js" */
import { call } from "../lib/api.js";
import { card, field, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { links } from "../lib/links.js";
import { followLog, versionLog } from "../model/log.js";
import { needsRollout, readSet, revivedBy } from "../model/rollout.js";
import { readVersion } from "../model/watch.js";
import { changeList } from "../parts/changes.js";
import { confirmWrite, pledge } from "../parts/confirm.js";
import { announce, changedNotice, errorNotice } from "../parts/notices.js";
import { Preview } from "../parts/preview.js";
import { startStep } from "../parts/steps.js";
import { summary } from "../parts/summary.js";
import { VersionChoice } from "../parts/versions.js";

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function compareTab(watch, visit) {
  return new CompareTab(watch, visit).element;
}

class CompareTab {
  #choice = new VersionChoice((from, to) => this.#choose(from, to));
  #link = h("input", { name: "link", readOnly: true, onfocus: () => this.#link.select() });
  #changes = h("div", { className: "slot" });
  #failure = h("div", { className: "slot" });
  #news = h("div", { className: "slot", role: "status" });
  #status = h("span", { className: "muted grow" });
  #rollOut = h("button", { onclick: () => this.#start() });
  #action = h("button", { className: "primary" });
  #watch;
  #canWrite;
  #preview;

  /**
   * @param {Watch} watch
   * @param {Visit} visit
   */
  constructor(watch, { place, canWrite, signal }) {
    this.#watch = watch;
    this.#canWrite = canWrite;
    // Browsers offer the clipboard only over HTTPS and on localhost.
    const copy = window.isSecureContext && h("button", { onclick: () => this.#copyLink() }, "Copy");
    const controls = card("Versions", undefined,
      this.#choice.element,
      this.#failure,
      this.#changes,
      h("div", { className: "line end" }, field("Link to this comparison", this.#link), copy),
      h("footer", { className: "actions" }, this.#status, this.#rollOut, this.#action));
    this.#preview = new Preview(controls, signal, () => this.#drawPreview());
    this.element = h("div", { className: "stack" }, this.#news, this.#preview.element);

    // Unless told, show what is waiting to be activated, or else the last change.
    const { active, latest, previous = active } = watch.set;
    this.#choose(place.from ?? (latest > active || place.to ? active : previous), place.to ?? latest);

    watch.subscribe(() => this.#drawState());
    followLog(versionLog, watch, signal, (versions, error) => {
      fill(this.#failure, error !== undefined && errorNotice(error));
      this.#choice.show(watch.set.active, versions);
    });
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #choose(from, to) {
    const set = this.#watch.name;
    Object.assign(this.#choice, { from, to }).show(this.#watch.set.active);
    history.replaceState(null, "", links.compare(set, from, to));
    this.#link.value = location.href;
    fill(this.#news);
    this.#preview.ask(async (signal) => {
      const [before, after] = await Promise.all([readVersion(set, from, signal), readVersion(set, to, signal)]);
      return { set, from, to, before: before.topology, after: after.topology };
    });
  }

  #drawPreview() {
    const { result, error } = this.#preview;
    this.#changes.ariaBusy = String(!result && !error);
    if (result || error) fill(this.#changes, result && changeList(result));
    this.#drawState();
  }

  /** Only a comparison that starts from the active version shows what activating would move. */
  #drawState() {
    const [{ result }, { set }] = [this.#preview, this.#watch];
    const { active, previous } = set;
    const { from, to } = this.#choice;
    const writable = from === active && to !== active && this.#canWrite && !set.rollout;
    const onlyRollout = writable && needsRollout(set, result?.diff);
    this.#action.hidden = onlyRollout || (!writable && (from === active || to === active));
    this.#rollOut.hidden = !writable;
    this.#rollOut.className = onlyRollout ? "primary" : "";
    fill(this.#rollOut, `Roll out version ${to}…`);
    this.#action.disabled = this.#rollOut.disabled = !result || this.#watch.state === "deleted";
    if (from === active) {
      const rollback = to === previous;
      fill(this.#action, `${rollback ? "Roll back to" : "Activate"} version ${to}…`);
      this.#action.onclick = () => this.#activate(rollback);
    } else {
      fill(this.#action, `Compare from version ${active}`);
      this.#action.onclick = () => this.#choose(active, to);
    }
    fill(this.#status, `Version ${active} is active.`);
  }

  /** @param {boolean} rollback */
  async #activate(rollback) {
    const { result } = this.#preview;
    if (!result) return;
    const { set } = result;
    const [version, expect] = [this.#choice.to, this.#watch.set.revision];
    const target = rollback ? { rollback } : { version };
    const done = await this.#confirm(result, {
      title: rollback ? `Roll ${set} back to version ${version}?` : `Activate version ${version} of ${set}?`,
      verb: rollback ? "Roll back" : "Activate",
      details: [changeList(result), summary(result.diff)],
      write: (comment) => call("put", "/sets/{set}/active", { path: { set }, body: { ...target, expect, comment } }),
      holds: async () => (await readSet(set)).active === version,
    });
    if (done) announce(`Version ${version} is now active.`);
  }

  async #start() {
    const { result } = this.#preview;
    if (result && await this.#confirm(result, startStep(result, this.#watch.set.revision))) location.hash = links.set(result.set, "rollout");
  }

  /**
   * A version that was stored before a node failed must not bring it back unnoticed.
   *
   * @param {Result} result
   * @param {Question} question
   */
  async #confirm({ diff }, question) {
    const revived = revivedBy(diff);
    const which = revived.length > 3 ? count(revived.length, "node") : revived.join(", ");
    const details = h("div", { className: "stack" }, question.details, which && pledge(`Bring back ${which}, now down`));
    const outcome = await confirmWrite({ ...question, details });
    if (outcome !== "cancelled") await this.#watch.refresh();
    if (outcome === "conflict") fill(this.#news, changedNotice(`Version ${this.#watch.set.active} is now active, and nothing of yours was applied.`));
    return outcome === "done";
  }

  #copyLink() {
    navigator.clipboard.writeText(this.#link.value).then(() => announce("Copied the link."), () => this.#link.focus());
  }
}
