// The dialog that stands before every change to a set.

/** @import { Child } from "../lib/dom.js" */
import { isProblem } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { errorNotice } from "./notices.js";

/**
 * Asks, and on a yes does the write. The dialog stays open on an error, unless
 * that is a stale `expect`: what it showed is then out of date.
 *
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.verb
 * @param {Child} question.details
 * @param {(comment: string | undefined) => Promise<unknown>} question.write
 * @returns {Promise<"done" | "cancelled" | "conflict">}
 */
export function confirmWrite({ title, verb, details, write }) {
  /** @type {"done" | "cancelled" | "conflict"} */
  let outcome = "cancelled";
  let sent = Promise.resolve();
  const comment = h("input", { name: "comment", placeholder: "Why, for the history", autocomplete: "off", autofocus: true });
  const failure = h("div", { className: "slot" });
  const yes = h("button", { className: "primary" }, verb);
  const no = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");

  async function send() {
    yes.disabled = no.disabled = true;
    try {
      await write(comment.value || undefined);
      outcome = "done";
    } catch (error) {
      if (isProblem(error, "urn:berth:problem:stale-revision")) outcome = "conflict";
      else fill(failure, errorNotice(error));
    }
    yes.disabled = no.disabled = false;
    if (outcome !== "cancelled") dialog.close();
  }

  const form = h("form", { className: "stack" },
    h("h2", {}, title), details, field("Comment", comment), failure, h("div", { className: "actions" }, no, yes));
  form.onsubmit = (event) => {
    event.preventDefault();
    sent = send();
  };
  const dialog = h("dialog", { ariaLabel: title }, form);
  document.body.append(dialog);
  dialog.showModal();
  window.addEventListener("hashchange", () => dialog.close(), { once: true });
  return new Promise((resolve) => {
    dialog.onclose = async () => {
      dialog.remove();
      await sent; // Escape closes the dialog, but cannot call a write back.
      resolve(outcome);
    };
  });
}
