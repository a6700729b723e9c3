// Carries a draft's edits onto a version that someone else has made meanwhile.

/** @import * as api from "contract" */
/** @import { Row } from "./draft.js" */
import { Draft, differences, statusOf } from "./draft.js";
import { nextName } from "./node.js";
import { Settings } from "./settings.js";

/**
 * @typedef {object} Conflict Something that both changed. Until a choice is taken, their change stands.
 * @property {string} subject A node's name, or a setting's.
 * @property {string} problem
 * @property {{label: string, take?: () => void}[]} choices Theirs, mine, and perhaps a third.
 */

/**
 * @param {Draft} mine It is left as it is.
 * @param {api.Topology} theirs
 * @returns {{draft: Draft, conflicts: Conflict[]}} The draft has every edit that is in no conflict.
 */
export function carry(mine, theirs) {
  const draft = new Draft(theirs);
  const rows = new Map(draft.rows.map((row) => [row.node.name, row]));
  const conflicts = [
    ...carrySettings(new Settings(mine.base), mine.settings, draft),
    ...mine.rows.filter(statusOf).flatMap((row) => carryRow(structuredClone(row), rows.get((row.original ?? row.node).name), draft)),
  ];
  if (mine.reordered) conflicts.push(orderConflict(mine, draft));
  if (mine.otherEdits.length > 0) {
    conflicts.push(conflict(mine.otherEdits.join(", "), "Your file changed this, and was read before their change.", () => (draft.source = mine.source)));
  }
  return { draft, conflicts };
}

/**
 * @param {string} subject
 * @param {string} problem
 * @param {() => void} take Makes my edit after all.
 * @returns {Conflict}
 */
function conflict(subject, problem, take, [theirs, mine] = ["Keep theirs", "Use mine"]) {
  return { subject, problem, choices: [{ label: theirs }, { label: mine, take }] };
}

/**
 * Makes each edit from `before` to `mine` in `theirs`, unless they gave the field another value too.
 *
 * @param {string} subject
 * @param {Record<string, unknown>} before
 * @param {Record<string, unknown>} mine
 * @param {Record<string, unknown>} theirs
 */
function carryFields(subject, before, mine, theirs) {
  const [changed, unlike] = [differences(before, theirs), differences(mine, theirs)];
  /** @type {(value: unknown) => string} */
  const shown = (value) => JSON.stringify(value) ?? "nothing";
  return differences(before, mine).flatMap((field) => {
    const take = () => (theirs[field] = mine[field]);
    if (changed.includes(field) && unlike.includes(field)) {
      return conflict(subject, `They set ${field} to ${shown(theirs[field])}, and you to ${shown(mine[field])}.`, take);
    }
    take();
    return [];
  });
}

/**
 * Options belong to their algorithm, so they merge only while both sides agree on it.
 *
 * @param {Settings} before
 * @param {Settings} mine
 * @param {Draft} draft
 */
function carrySettings(before, mine, { settings: theirs }) {
  const conflicts = carryFields("replicas", { replicas: before.replicas }, { replicas: mine.replicas }, /** @type {{}} */ (theirs));
  const options = { ...mine.resolved, ...mine.options };
  if (mine.algorithm === theirs.algorithm) {
    theirs.touched = true;
    return [...conflicts, ...carryFields("options", before.options, options, theirs.options)];
  }
  /** @type {(side: Settings) => string | false} */
  const deed = (side) => (side.algorithm !== before.algorithm ? `switched to ${side.algorithm}`
    : differences(before.options, side.options).length > 0 && `changed the options of ${side.algorithm}`);
  const take = () => {
    theirs.kept[mine.algorithm] = options;
    theirs.switchTo(mine.algorithm);
  };
  if (deed(mine) && deed(theirs)) conflicts.push(conflict("algorithm", `They ${deed(theirs)}, and you ${deed(mine)}.`, take));
  else if (deed(mine)) take();
  return conflicts;
}

/**
 * @param {Row} mine
 * @param {Row | undefined} theirs The row of the same name.
 * @param {Draft} draft
 * @returns {Conflict[]}
 */
function carryRow({ node, original, removed, unread }, theirs, draft) {
  const add = (name = node.name) => draft.rows.push({ node: { ...node, name }, unread });
  if (!theirs) {
    if (!original) add();
    return original && !removed ? [conflict(original.name, "They removed it, and you edited it.", () => add(), ["Leave it removed", "Bring it back"])] : [];
  }
  if (!original) {
    const both = conflict(node.name, "They added a node of this name, and so did you.", () => Object.assign(theirs, { node, unread }));
    both.choices.push({ label: "Add mine under the next name", take: () => add(nextName([...draft.rows.map((row) => row.node.name), node.name])) });
    return [both];
  }
  if (!removed) return carryFields(original.name, original, node, Object.assign(theirs, { unread }).node);
  const remove = () => draft.remove(theirs);
  const edited = differences(original, theirs.node);
  if (edited.length > 0) return [conflict(original.name, `They changed its ${edited.join(" and ")}, and you removed it.`, remove, ["Keep it", "Remove it"])];
  remove();
  return [];
}

/**
 * @param {Draft} mine
 * @param {Draft} draft
 */
function orderConflict(mine, draft) {
  const places = new Map(mine.rows.map((row, place) => [row.node.name, place]));
  /** @type {(row: Row) => number} */
  const place = (row) => places.get(row.node.name) ?? places.size;
  return conflict("order", "You list the nodes in another order.", () => draft.rows.sort((a, b) => place(a) - place(b)));
}
