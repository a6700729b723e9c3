// The Compare tab: what moves between two stored versions, and the way to activate or roll back.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
import { call } from "../lib/api.js";
import { card, field, fill, h } from "../lib/dom.js";
import { links } from "../lib/links.js";
import { Latest } from "../lib/timing.js";
import { readVersion } from "../model/watch.js";
import { changeList } from "../parts/changes.js";
import { confirmWrite } from "../parts/confirm.js";
import { announce, errorNotice, notice } from "../parts/notices.js";
import { Preview } from "../parts/preview.js";
import { summary } from "../parts/summary.js";

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function compareTab(watch, visit) {
  return new CompareTab(watch, visit).element;
}

class CompareTab {
  #fromChoice = h("select", { name: "from", onchange: () => this.#choose(Number(this.#fromChoice.value), this.#to) });
  #toChoice = h("select", { name: "to", onchange: () => this.#choose(this.#from, Number(this.#toChoice.value)) });
  #link = h("input", { name: "link", readOnly: true, onfocus: () => this.#link.select() });
  #changes = h("div", { className: "slot" });
  #news = h("div", { className: "slot", role: "status" });
  #status = h("span", { className: "muted grow" });
  #action = h("button", { className: "primary" });
  /** @type {api.VersionSummary[]} */
  #versions = [];
  #from = 0;
  #to = 0;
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
      h("div", { className: "fields halves" }, field("From", this.#fromChoice), field("To", this.#toChoice)),
      this.#changes,
      h("div", { className: "line end" }, field("Link to this comparison", this.#link), copy),
      h("footer", { className: "actions" }, this.#status, this.#action));
    this.#preview = new Preview(controls, signal, () => this.#drawState());
    this.element = h("div", { className: "stack" }, this.#news, this.#preview.element);

    // Unless told, show what is waiting to be activated, or else the last change.
    const { active, latest, previous = active } = watch.set;
    this.#choose(place.from ?? (latest > active || place.to ? active : previous), place.to ?? latest);

    const listing = new Latest(signal, (error) => fill(this.#news, errorNotice(error)));
    watch.subscribe(() => {
      this.#drawState();
      if (watch.state !== "live") return;
      listing.run(async (signal) => {
        this.#versions = (await call("get", "/sets/{set}/versions", { path: { set: watch.name }, signal })).versions;
        this.#drawChoices();
      });
    });
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #choose(from, to) {
    const set = this.#watch.name;
    [this.#from, this.#to] = [from, to];
    history.replaceState(null, "", links.compare(set, from, to));
    this.#link.value = location.href;
    fill(this.#news);
    this.#drawChoices();
    this.#preview.ask(async (signal) => {
      const [before, after] = await Promise.all([readVersion(set, from, signal), readVersion(set, to, signal)]);
      return { set, from, to, before: before.topology, after: after.topology };
    });
  }

  /** Offers the newest versions, and any older one that is chosen or active. */
  #drawChoices() {
    const { active } = this.#watch.set;
    const comments = new Map(this.#versions.map(({ version, comment }) => [version, comment]));
    const numbers = [...new Set([...comments.keys(), active, this.#from, this.#to])].sort((a, b) => b - a);
    /** @type {(chosen: number) => HTMLElement[]} */
    const options = (chosen) => numbers.map((n) => h("option", { value: String(n), selected: n === chosen },
      `Version ${n}`, n === active && " (active)", comments.get(n) && ` · ${comments.get(n)?.slice(0, 60)}`));
    fill(this.#fromChoice, options(this.#from));
    fill(this.#toChoice, options(this.#to));
  }

  /** Only a comparison that starts from the active version shows what activating would move. */
  #drawState() {
    const { result, error } = this.#preview;
    const { active, previous } = this.#watch.set;
    const [from, to] = [this.#from, this.#to];
    if (result || error) fill(this.#changes, result && changeList(result.diff));
    this.#action.hidden = to === active || (from === active && !this.#canWrite);
    this.#action.disabled = !result || this.#watch.state === "deleted";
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
    if (!this.#preview.result) return;
    const { set, diff } = this.#preview.result;
    const [version, expect] = [this.#to, this.#watch.set.revision];
    const target = rollback ? { rollback } : { version };
    const outcome = await confirmWrite({
      title: rollback ? `Roll ${set} back to version ${version}?` : `Activate version ${version} of ${set}?`,
      verb: rollback ? "Roll back" : "Activate",
      details: [changeList(diff), summary(diff)],
      write: (comment) => call("put", "/sets/{set}/active", { path: { set }, body: { ...target, expect, comment } }),
    });
    if (outcome === "cancelled") return;
    await this.#watch.refresh();
    if (outcome === "done") return announce(`Version ${version} is now active.`);
    fill(this.#news, notice("warning", h("p", {}, h("strong", {}, "Someone else changed this set. "),
      `Version ${this.#watch.set.active} is now active, and nothing of yours was applied.`)));
  }

  #copyLink() {
    navigator.clipboard.writeText(this.#link.value).then(() => announce("Copied the link."), () => this.#link.focus());
  }
}
