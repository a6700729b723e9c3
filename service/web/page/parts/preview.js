// What a change would move, beside the controls that choose the change.

/** @import * as api from "contract" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { Latest } from "../lib/timing.js";
import { groupFlows } from "../model/flows.js";
import { ShareBars } from "./bars.js";
import { KeyLookup } from "./keys.js";
import { errorNotice } from "./notices.js";
import { sankey } from "./sankey.js";
import { methodNote, summary } from "./summary.js";

/**
 * @typedef {object} Sides The two sides of a change.
 * @property {string} set
 * @property {number} from
 * @property {number} [to] Without it, `after` is a proposal.
 * @property {api.Topology} before
 * @property {api.Topology} after
 *
 * @typedef {Sides & {diff: api.Diff}} Result
 */

/** Enough to list every flow when a few of a thousand nodes change. */
const flowLimit = 5000;

export class Preview {
  /**
   * What is on the screen, while that answers the latest question. Only this may be applied.
   *
   * @type {Result | undefined}
   */
  result;
  /** @type {unknown} Why the latest question has no answer. */
  error;

  #method = h("span", {});
  #summary = h("div", { className: "stack", ariaLive: "polite" });
  #flows = h("div", {});
  #bars = new ShareBars();
  #details = h("div", { className: "stack", hidden: true }, card("Where keys go", undefined, this.#flows), this.#bars.element);
  #results = h("div", { className: "results stack" }, card("What moves", this.#method, this.#summary), this.#details);
  #keys;
  #latest;
  #changed;

  /**
   * @param {HTMLElement} controls
   * @param {AbortSignal} signal
   * @param {() => void} changed Called whenever `result` or `error` has.
   */
  constructor(controls, signal, changed) {
    this.#keys = new KeyLookup(signal);
    this.#latest = new Latest(signal, (error) => this.#settle(undefined, error));
    this.#changed = changed;
    this.element = h("div", { className: "preview" }, controls, this.#results, this.#keys.element);
  }

  /**
   * @param {(signal: AbortSignal) => Sides | Promise<Sides>} choose
   * @param {number} [delay] Milliseconds to wait for a newer question.
   */
  ask(choose, delay) {
    this.result = undefined;
    this.#results.ariaBusy = "true";
    this.#changed();
    this.#latest.run(async (signal) => {
      const sides = await choose(signal);
      const { set, from, to, after } = sides;
      const body = to ? {} : { proposal: after };
      const diff = await call("post", "/diff", { query: { set, from, to, limit: flowLimit }, body, signal });
      this.#settle({ ...sides, diff });
    }, delay);
  }

  /**
   * @param {Result | undefined} result
   * @param {unknown} [error]
   */
  #settle(result, error) {
    this.result = result;
    this.error = error;
    this.#results.ariaBusy = "false";
    this.#details.hidden = !result;
    fill(this.#method, result && methodNote(result.diff));
    fill(this.#summary, result ? summary(result.diff) : errorNotice(error));
    if (result) this.#draw(result);
    this.#keys.show(result);
    this.#changed();
  }

  /** @param {Result} result */
  #draw({ diff, before, after }) {
    const flows = groupFlows(diff, before, after);
    fill(this.#flows, flows.links.length > 0 ? sankey(flows) : h("p", { className: "empty" }, "No key goes to a new node."));
    this.#bars.show(diff);
  }
}
