// Warnings, errors and news.

/** @import * as api from "contract" */
/** @import { Child } from "../lib/dom.js" */
import { fill, h } from "../lib/dom.js";

/**
 * @param {"info" | "warning" | "error"} kind
 * @param {Child[]} children
 */
export function notice(kind, ...children) {
  return h("div", { className: `notice ${kind}`, role: kind === "error" ? "alert" : "note" }, ...children);
}

/**
 * @param {unknown} error
 * @param {Child} [remedy]
 */
export function errorNotice(error, remedy) {
  return notice("error", h("p", {}, error instanceof Error ? error.message : String(error)), remedy);
}

/**
 * @param {string} consequence
 * @param {Child[]} more
 */
export function changedNotice(consequence, ...more) {
  return notice("warning", h("p", {}, h("strong", {}, "Someone else changed this set. "), consequence), ...more);
}

/** @param {api.Warning[]} warnings */
export function warningNotices(warnings) {
  return warnings.map(({ message }) => notice("warning", h("p", {}, message)));
}

/** Where `announce` speaks. */
export const toast = h("div", { className: "toast", role: "status" });

/**
 * Says for a few seconds that something was done.
 *
 * @param {string} text
 */
export function announce(text) {
  const message = h("p", {}, text);
  fill(toast, message);
  setTimeout(() => message.remove(), 5000);
}
