// A draft's algorithm, replicas and options. The server says what becomes of
// the options: which it carries over a switch, and what it fills in.

/** @import * as api from "contract" */
import { call } from "../lib/api.js";
import { notANumber } from "../lib/typed.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Options */

export class Settings {
  /** @type {Record<string, string>} What was typed for a number, and is none. */
  unread = {};
  /** Whether an option was edited since the algorithm was chosen. */
  touched = false;
  /** The request that `resolved` answers. */
  #answered = "";

  /** @param {api.Topology} topology */
  constructor({ algorithm = "hrw", replicas = 1, options = {}, nodes }) {
    this.algorithm = algorithm;
    this.replicas = replicas;
    /** @type {Options} As given. One that was emptied is "" or undefined. */
    this.options = { ...options };
    /** @type {Options} As the server last resolved them. */
    this.resolved = options;
    /** @type {Record<string, Options>} The options of each algorithm that was stored or edited. */
    this.kept = nodes.length > 0 ? { [algorithm]: options } : {};
    /** The latest of those, from which a switch to any other starts. */
    this.origin = algorithm;
  }

  /** @param {api.AlgorithmName} algorithm */
  switchTo(algorithm) {
    if (this.touched) {
      this.origin = this.algorithm;
      this.kept[this.origin] = { ...this.resolved, ...this.options };
    }
    const { replicas } = this.unread;
    this.unread = replicas === undefined ? {} : { replicas };
    this.touched = false;
    this.algorithm = algorithm;
    this.options = { ...this.kept[algorithm] };
    [this.resolved, this.#answered] = [{}, ""];
  }

  /** @param {AbortSignal} signal */
  async resolve(signal) {
    for (const [name, text] of Object.entries(this.unread)) throw notANumber(name, name.replaceAll("_", " "), text);
    const { algorithm, replicas, options, kept, origin } = this;
    const body = { settings: { algorithm, options }, base: algorithm in kept ? undefined : { algorithm: origin, options: kept[origin] } };
    const request = JSON.stringify(body);
    if (request !== this.#answered) {
      const reply = await call("post", "/resolve", { body, signal });
      signal.throwIfAborted();
      [this.resolved, this.#answered] = [reply.options, request];
    }
    return { algorithm, replicas, options: this.resolved };
  }
}
