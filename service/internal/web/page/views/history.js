// The History tab: a set's versions and activations, newest first.

/** @import * as api from "contract" */
/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { links } from "../lib/links.js";
import { Latest } from "../lib/timing.js";
import { errorNotice } from "../parts/notices.js";

const limit = 20;

/** @type {Record<api.ActivationKind, string>} */
const verbs = { activate: "Activated", rollback: "Rolled back to", restore: "Restored at" };

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function historyTab(watch, { signal }) {
  const path = { set: watch.name };
  return h("div", { className: "history" },
    log("Versions", watch, signal, async (before, signal) => {
      const { versions, next } = await call("get", "/sets/{set}/versions", { path, query: { before, limit }, signal });
      return { entries: versions.map((version) => versionEntry(watch.set, version)), next };
    }),
    log("Activations", watch, signal, async (before, signal) => {
      const { activations, next } = await call("get", "/sets/{set}/activations", { path, query: { before, limit }, signal });
      return { entries: activations.map((activation) => activationEntry(watch.name, activation)), next };
    }));
}

/**
 * A list that is read a page at a time, and again whenever the set changes.
 *
 * @param {string} title
 * @param {Watch} watch
 * @param {AbortSignal} signal
 * @param {(before: number | undefined, signal: AbortSignal) => Promise<{entries: HTMLElement[], next?: number}>} read
 */
function log(title, watch, signal, read) {
  /** @type {number[]} Where each page after the first starts, up to the one shown. */
  let starts = [];
  const list = h("div", {});
  const newer = h("button", { onclick: () => load(starts.slice(0, -1)) }, "Newer");
  const older = h("button", {}, "Older");
  const pager = h("div", { className: "actions", hidden: true }, newer, older);
  const latest = new Latest(signal, (error) => fill(list, errorNotice(error)));

  function load(wanted = starts) {
    starts = wanted;
    latest.run(async (signal) => {
      const { entries, next } = await read(starts.at(-1), signal);
      fill(list, h("ol", { className: "log" }, entries));
      older.onclick = () => next && load([...wanted, next]);
      newer.ariaDisabled = String(starts.length === 0);
      older.ariaDisabled = String(!next);
      pager.hidden = starts.length === 0 && !next;
    });
  }

  watch.subscribe(() => watch.state === "live" && load());
  return card(title, undefined, list, pager);
}

/**
 * @param {api.Set} set
 * @param {api.VersionSummary} summary
 */
function versionEntry({ set, active }, { version, created, comment, algorithm, nodes }) {
  const aside = version === active
    ? h("span", { className: "badge added" }, "active")
    : h("a", { href: links.compare(set, active, version), ariaLabel: `Compare the active version with version ${version}` }, "Compare");
  return entry(`Version ${version}`, comment, `${when(created)} · ${algorithm} · ${count(nodes, "node")}`, aside);
}

/**
 * @param {string} set
 * @param {api.Activation} activation
 */
function activationEntry(set, { kind, version, from, time, comment, revision }) {
  const aside = from && from !== version
    ? h("a", { href: links.compare(set, from, version), ariaLabel: `What moved from version ${from} to ${version}` }, "What moved")
    : undefined;
  return entry(`${verbs[kind]} version ${version}`, comment, `${when(time)} · revision ${revision}`, aside);
}

/**
 * @param {string} title
 * @param {string} comment
 * @param {string} facts
 * @param {HTMLElement | undefined} aside
 */
function entry(title, comment, facts, aside) {
  return h("li", {},
    h("div", { className: "grow" }, h("p", {}, h("strong", {}, title), " ", h("bdi", {}, comment)), h("p", { className: "muted" }, facts)),
    aside);
}
