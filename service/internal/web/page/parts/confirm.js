// The dialog that stands before every change to a set.

/** @import { Child } from "../lib/dom.js" */
import { Unavailable, isProblem } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { dialogActions, openDialog } from "./controls.js";
import { errorNotice } from "./notices.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} verb
 * @property {Child} details
 * @property {(comment: string | undefined) => Promise<unknown>} write
 * @property {() => Promise<boolean>} holds Whether the set is as the write would leave it. That shows a write whose reply was lost.
 * @property {boolean} [noComment] For a write that leaves no trace in the history.
 *
 * @typedef {"done" | "cancelled" | "conflict"} Outcome After a conflict, nothing was written.
 */

/**
 * Asks, and on a yes does the write. The dialog stays open on an error, unless
 * that is a stale `expect`: what it showed is then out of date.
 *
 * @param {Question} question
 * @returns {Promise<Outcome>}
 */
export function confirmWrite(question) {
  const attempts = new Attempts(question);
  const comment = h("input", { name: "comment", placeholder: "Why, for the history", autocomplete: "off", autofocus: true });
  const failure = h("div", { className: "slot" });
  const yes = h("button", { className: "primary" }, question.verb);
  const actions = dialogActions(yes);
  const form = h("form", {}, question.details, !question.noComment && field("Comment", comment), failure, actions);

  return new Promise((resolve) => {
    const dialog = openDialog(question.title, form, async () => {
      if (actions.inert) return;
      actions.inert = true;
      fill(failure);
      try {
        resolve(await attempts.send(comment.value || undefined));
        dialog.close();
      } catch (error) {
        fill(failure, errorNotice(error));
        // Escape closes the dialog, but cannot call a write back.
        if (!dialog.isConnected) document.body.append(dialog);
        dialog.showModal();
        failure.scrollIntoView({ block: "nearest" });
      }
      actions.inert = false;
    });
    dialog.oncancel = () => !actions.inert;
    dialog.onclose = () => actions.inert || dialog.open || resolve("cancelled");
  });
}

/**
 * A statement that must be ticked before the dialog goes on.
 *
 * @param {string} text
 */
export function pledge(text) {
  return h("label", { className: "line pledge" }, h("input", { type: "checkbox", required: true }), text);
}

/** The tries at one write. */
class Attempts {
  #unanswered = false;
  #question;

  /** @param {Question} question */
  constructor(question) {
    this.#question = question;
  }

  /**
   * @param {string | undefined} comment
   * @returns {Promise<Outcome>}
   */
  async send(comment) {
    try {
      await this.#question.write(comment);
      return "done";
    } catch (error) {
      if (error instanceof Unavailable) {
        this.#unanswered = true;
        if (await this.#question.holds().catch(() => false)) return "done";
        throw new Error(`${error.message} The change may have been made all the same. It is safe to try again.`, { cause: error });
      }
      if (!isProblem(error, "urn:berth:problem:stale-revision")) throw error;
      // The revision may have risen by this very write: a browser repeats a request whose connection broke.
      if (await this.#question.holds()) return "done";
      if (!this.#unanswered) return "conflict";
      throw new Error("The set has changed since your first try, which got no answer. Its history shows whether that try counted.", { cause: error });
    }
  }
}
