// Keeps one set up to date, by the API's long poll.

/** @import * as api from "contract" */
import { call, isProblem } from "../lib/api.js";
import { repeat, sleep } from "../lib/timing.js";

/** An activation ends the wait at once. A version that is only stored shows when it runs out. */
const waitSeconds = 3;

export class Watch {
  /** @type {"live" | "stale" | "offline" | "deleted"} */
  state = "live";
  /** @type {(() => void)[]} */
  #listeners = [];
  #signal;

  /**
   * Reads a set, and follows it until the signal aborts.
   *
   * @param {string} name
   * @param {AbortSignal} signal
   */
  static async start(name, signal) {
    const set = await call("get", "/sets/{set}", { path: { set: name }, signal });
    const watch = new Watch(set, await readVersion(name, set.active, signal), signal);
    repeat(signal, 100, () => watch.#poll());
    return watch;
  }

  /**
   * @param {api.Set} set
   * @param {api.Version} active
   * @param {AbortSignal} signal
   */
  constructor(set, active, signal) {
    this.name = set.set;
    this.set = set;
    /** Always the version that `set` names. */
    this.active = active;
    this.#signal = signal;
  }

  /**
   * Calls a listener now, and after each change to the set or the state.
   *
   * @param {() => void} listener
   */
  subscribe(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /**
   * Reads the set. A failure shows in the state.
   *
   * @param {{after?: number, wait?: number}} query
   */
  async refresh(query = {}) {
    const signal = this.#signal;
    try {
      const set = await call("get", "/sets/{set}", { path: { set: this.name }, query, signal });
      const active = set.active === this.active.version ? this.active : await readVersion(this.name, set.active, signal);
      // A replica may lag behind the one that answered before.
      if (set.revision < this.set.revision || set.latest < this.set.latest) return;
      this.#update(set.stale ? "stale" : "live", set, active);
    } catch (error) {
      if (!signal.aborted) this.#update(isProblem(error, "urn:berth:problem:not-found") ? "deleted" : "offline");
    }
  }

  async #poll() {
    if (this.state === "live") return this.refresh({ after: this.set.revision, wait: waitSeconds });
    await sleep(1000, this.#signal).then(() => this.refresh(), () => {});
  }

  /** @param {Watch["state"]} state */
  #update(state, set = this.set, active = this.active) {
    const changed = state !== this.state || set.revision !== this.set.revision || set.latest !== this.set.latest;
    this.state = state;
    this.set = set;
    this.active = active;
    if (changed) this.#listeners.forEach((listener) => listener());
  }
}

/**
 * @param {string} set
 * @param {number} version
 * @param {AbortSignal} signal
 */
export function readVersion(set, version, signal) {
  return call("get", "/sets/{set}/versions/{version}", { path: { set, version }, signal });
}
