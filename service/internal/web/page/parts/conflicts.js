// Asks what to do about each thing that the user and someone else both changed.

/** @import { Conflict } from "../model/carry.js" */
import { h, name } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { dialogActions, openDialog } from "./controls.js";

/**
 * Takes the user's choices. None is made for them.
 *
 * @param {Conflict[]} conflicts
 * @param {() => void} settled Not called if they cancel.
 */
export function settleConflicts(conflicts, settled) {
  if (conflicts.length === 0) return settled();
  const radios = conflicts.map(({ choices }, i) => choices.map(() => h("input", { type: "radio", name: `conflict-${i}`, required: true })));
  /** @type {(label: string, choice: number) => HTMLElement} */
  const all = (label, choice) => h("button", { type: "button", onclick: () => radios.forEach((own) => own[choice]?.click()) }, label);
  const form = h("form", {},
    conflicts.length > 2 && h("div", { className: "line" }, all("Theirs for all", 0), all("Mine for all", 1)),
    conflicts.map(({ subject, problem, choices }, i) => h("fieldset", { className: "conflict" },
      h("legend", {}, h("strong", {}, name(subject)), h("p", { className: "muted" }, problem)),
      choices.map(({ label }, j) => h("label", { className: "line" }, radios[i]?.[j], label)))),
    dialogActions(h("button", { className: "primary" }, "Carry my edits")));
  const dialog = openDialog(`${count(conflicts.length, "conflict")} with their changes`, form, () => {
    conflicts.forEach(({ choices }, i) => choices.find((_, j) => radios[i]?.[j]?.checked)?.take?.());
    dialog.close();
    settled();
  });
}
