// The changes that a diff names, including those that move no key.

/** @import * as api from "contract" */
import { h, name } from "../lib/dom.js";
import { count } from "../lib/format.js";

const mostChanges = 6;

/**
 * @param {api.Diff} diff
 * @returns {{kind: string, subject: string, detail: string}[]}
 */
export function changesOf({ settings = [], nodes, reordered }) {
  return [
    ...settings.map((setting) => ({ kind: "edited", subject: setting.field, detail: arrow(setting) })),
    ...nodes.filter((node) => node.change !== "unchanged").map((node) => ({ kind: node.change, subject: node.name, detail: detailOf(node) })),
    ...(reordered ? [{ kind: "edited", subject: "order", detail: "the nodes are listed in another order" }] : []),
  ];
}

/** @param {api.NodeDiff} node */
function detailOf({ change, fields = [] }) {
  const whole = change === "added" || change === "removed";
  return fields.map((field) => `${field.field} ${whole ? field.after ?? field.before : arrow(field)}`).join(", ");
}

/** @param {api.FieldChange} field */
function arrow({ before = "unset", after = "unset" }) {
  return `${before} → ${after}`;
}

/** @param {api.Diff} diff */
export function changeList(diff) {
  const changes = changesOf(diff);
  const more = changes.length - mostChanges;
  return changes.length > 0 && h("ul", { className: "changes", ariaLabel: "Changes" },
    changes.slice(0, mostChanges).map(({ kind, subject, detail }) =>
      h("li", {}, h("span", { className: `badge ${kind}` }, kind), name(subject), h("bdi", { className: "muted" }, detail))),
    more > 0 && h("li", { className: "muted" }, `and ${count(more, "more change")}`));
}
