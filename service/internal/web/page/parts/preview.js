// What a change would move, beside the controls that choose the change.

/** @import * as api from "contract" */
import { Unavailable, call } from "../lib/api.js";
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

/** Enough to list every flow when ten nodes come or go, within the API's limit. */
const flowsEachNode = 10;
const mostFlows = 100_000;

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
  #retry = h("button", {}, "Try again");
  #unit = h("span", { className: "muted" });
  #flows = h("div", {});
  #bars = new ShareBars();
  #details = h("div", { className: "stack", hidden: true }, card("Where keys go", this.#unit, this.#flows), this.#bars.element);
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
    this.#retry.onclick = () => this.ask(choose);
    this.result = undefined;
    this.#results.ariaBusy = "true";
    this.#changed();
    this.#latest.run(async (signal) => {
      const sides = await choose(signal);
      const { set, from, to, after } = sides;
      const body = to ? {} : { proposal: after };
      const limit = Math.min(mostFlows, Math.max(1000, flowsEachNode * after.nodes.length));
      const diff = await call("post", "/diff", { query: { set, from, to, limit }, body, signal });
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
    fill(this.#summary, result ? summary(result.diff) : errorNotice(error, error instanceof Unavailable && this.#retry));
    if (result) this.#draw(result);
    this.#keys.show(result);
    this.#changed();
  }

  /** @param {Result} result */
  #draw({ diff, before, after }) {
    const flows = groupFlows(diff, before, after);
    fill(this.#flows, flows.links.length > 0 ? sankey(flows) : h("p", { className: "empty" }, "No key goes to a new node."));
    fill(this.#unit, `Shares of all ${(after.replicas ?? 1) > 1 ? "copies" : "keys"}`);
    this.#bars.show(diff);
  }
}
