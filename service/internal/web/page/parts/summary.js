// A diff at a glance: its figures and its warnings.

/** @import * as api from "contract" */
import { h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { meter } from "./bars.js";
import { hashingNote } from "./hashing.js";
import { warningNotices } from "./notices.js";

/** @type {Record<api.Method, string>} */
const methods = {
  counted: "Counted over your keys",
  exact: "Exact",
  analytic: "Calculated from the weights",
  sampled: "Sampled",
  unknown: "Unknown, so every key counts as moved",
};

/**
 * How far the figures can be trusted.
 *
 * @param {{method: api.Method, margin: number}} result
 */
export function methodNote({ method, margin }) {
  return h("span", { className: "muted" }, methods[method], margin > 0 && `, ± ${percent(margin)}`);
}

/** @param {api.Diff} diff */
export function summary({ moved, copied, dropped, ideal, warnings, hashing }) {
  const replicated = percent(copied) !== percent(moved) || percent(dropped) !== percent(moved);
  // A change of replicas can leave every first owner in place, and must not look like no change.
  const lead = Math.max(copied, dropped) <= 2 * moved ? "moved" : copied >= dropped ? "copied" : "dropped";
  /** @type {(kind: string, label: string, share: number) => HTMLElement} */
  const figure = (kind, label, share) =>
    h("div", { className: kind === lead ? `${kind} lead` : kind }, h("dt", {}, label), h("dd", {}, percent(share)));
  const most = Math.max(moved, ideal);
  const full = (most > 0 && [0.001, 0.01, 0.1].find((scale) => most <= scale)) || 1;
  return [
    h("dl", { className: "figures" },
      figure("moved", replicated ? "New first owner" : "Keys that move", moved),
      figure("ideal", "Ideal", ideal),
      replicated && [figure("copied", "Copies to make", copied), figure("dropped", "Copies dropped", dropped)]),
    h("div", { className: "line scale", ariaHidden: "true" }, meter(moved / full, ideal / full), `${100 * full}%`),
    ...warningNotices(warnings),
    hashingNote(hashing),
  ];
}
