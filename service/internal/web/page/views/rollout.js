// The Rollout tab: how far a rollout has come, whom it waits for, and its next steps.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
/** @import { Question } from "../parts/confirm.js" */
/** @import { Rolling } from "../parts/steps.js" */
import { card, field, fill, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { links } from "../lib/links.js";
import { readNumber } from "../lib/typed.js";
import { meter } from "../parts/bars.js";
import { Clients } from "../parts/clients.js";
import { confirmWrite } from "../parts/confirm.js";
import { changedNotice, errorNotice } from "../parts/notices.js";
import { abortStep, closeStep, finishStep, protectionStep, shiftStep } from "../parts/steps.js";

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function rolloutTab(watch, visit) {
  return new RolloutTab(watch, visit).element;
}

class RolloutTab {
  #versions = h("span", {});
  #state = h("div", { className: "stack" });
  #steps = h("ul", { className: "steps slot", ariaLabel: "Steps" });
  #news = h("div", { className: "slot" });
  #protection = h("div", { className: "actions" });
  #target = h("input", { name: "progress", inputMode: "decimal", autocomplete: "off", placeholder: "25" });
  #watch;
  #canWrite;
  #clients;

  /**
   * @param {Watch} watch
   * @param {Visit} visit
   */
  constructor(watch, visit) {
    this.#watch = watch;
    this.#canWrite = visit.canWrite;
    this.#clients = new Clients(watch, visit, () => this.#draw());
    this.element = h("div", { className: "columns" },
      card("Rollout", this.#versions, this.#state, this.#steps, this.#news),
      h("div", { className: "stack" }, this.#clients.element, card("Protection", undefined, this.#protection)));
    watch.subscribe(() => this.#draw());
  }

  #draw() {
    const { set } = this.#watch;
    const { rollout } = set;
    fill(this.#versions, rollout && h("a", { href: links.compare(set.set, rollout.from, rollout.to) }, `What moves from version ${rollout.from} to ${rollout.to}`));
    fill(this.#state, rollout ? stateOf(rollout) : invitation(set));
    fill(this.#steps, rollout && this.#canWrite && this.#stepsOf({ ...set, rollout }));
    fill(this.#protection,
      h("p", { className: "grow" }, set.protected ? "A change that moves keys needs a rollout." : "Any change can be applied at once."),
      this.#canWrite && !rollout && this.#button(set.protected ? "Stop protecting" : "Protect", true, () => protectionStep(set)));
  }

  /** @param {Rolling} state */
  #stepsOf(state) {
    const { phase, progress, to } = state.rollout;
    const { settled } = this.#clients;
    /** @type {(text: string, ...controls: HTMLElement[]) => HTMLElement} */
    const step = (text, ...controls) => h("li", { className: "actions" }, h("p", { className: "grow" }, text), h("div", { className: "line end" }, controls));
    const waiting = !settled && h("li", { className: "muted" }, "Wait until every client is ready before you copy, drop or go on. Shifting back waits for nobody.");
    if (phase !== "shifting") {
      return [step(`Drop the ${phase === "finished" ? "old" : "new"} copies, then close.`, this.#button("Close", settled, () => closeStep(state), true)), waiting];
    }
    return [
      step("Copy a range of keys, then shift reads over it.", field("To, in %", this.#target),
        this.#button("Shift", true, () => shiftStep(state, this.#readTarget(progress)), progress < 1)),
      step(`At 100%, make version ${to} active.`, this.#button("Finish", settled && progress === 1, () => finishStep(state), progress === 1)),
      progress > 0
        ? step("To abort, first read every key from its old owners again.", this.#button("Shift back to 0%", true, () => shiftStep(state, 0)))
        : step(`Give up, and stop writing to version ${to}.`, this.#button("Abort", settled, () => abortStep(state))),
      waiting,
    ];
  }

  /** @param {number} progress */
  #readTarget(progress) {
    const target = Number((readNumber(this.#target.value.replace(/%\s*$/, "")) / 100).toFixed(12));
    const fault = !(target >= 0 && target <= 1) ? "Type how far to shift, from 0 to 100."
      : target === progress ? `The rollout is at ${percent(progress)} already.`
      : target > progress && !this.#clients.settled && "Not every client is ready, so nothing can be copied yet.";
    if (!fault) return target;
    this.#target.focus();
    throw new Error(fault);
  }

  /**
   * @param {string} label
   * @param {boolean} possible
   * @param {() => Question | Promise<Question>} ask
   */
  #button(label, possible, ask, primary = false) {
    const disabled = !possible || this.#watch.state !== "live";
    return h("button", { className: primary ? "primary" : "", disabled, onclick: () => this.#take(ask) }, `${label}…`);
  }

  /** @param {() => Question | Promise<Question>} ask */
  async #take(ask) {
    if (this.#steps.ariaBusy === "true") return;
    this.#steps.ariaBusy = "true";
    fill(this.#news);
    try {
      const outcome = await confirmWrite(await ask());
      if (outcome === "conflict") fill(this.#news, changedNotice("Your step was not taken."));
      if (outcome === "done") this.#target.value = "";
      await this.#watch.refresh();
    } catch (error) {
      fill(this.#news, errorNotice(error));
    }
    this.#steps.ariaBusy = "false";
  }
}

/** @param {api.Rollout} rollout */
function stateOf({ from, to, phase, progress }) {
  const meanings = {
    shifting: `${percent(progress)} of the keys are read from version ${to}, and the rest from version ${from}. Every write goes to both.`,
    finished: `Version ${to} is active, and gets every read and write.`,
    aborted: `Version ${from} is still active, and gets every read and write.`,
  };
  return [
    h("p", { className: `verdict ${phase}` }, phase, phase === "shifting" && ` · ${percent(progress)}`),
    meter(progress),
    h("p", {}, meanings[phase]),
  ];
}

/** @param {api.Set} set */
function invitation({ set, active, latest }) {
  return [
    h("p", { className: "empty" }, "No rollout is open."),
    h("p", {}, "A rollout moves data that is in use to another version, a range of keys at a time, while both get every write. To start one, ",
      h("a", { href: links.set(set) }, "store your edits"), " and choose Roll out under ",
      h("a", { href: links.compare(set, active, latest) }, "Compare"), "."),
  ];
}
