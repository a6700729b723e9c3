// The page's addresses. They live in the fragment, so the server needs no route for them.

/**
 * @typedef {object} Place
 * @property {string} set Empty outside a set.
 * @property {string} view "new", or a tab of the set.
 * @property {number | undefined} from
 * @property {number | undefined} to
 */

export const links = {
  sets: "#/",
  newSet: "#/new",

  /** @param {string} set @param {string} tab */
  set: (set, tab = "") => `#/sets/${encodeURIComponent(set)}${tab && `/${tab}`}`,

  /** @param {string} set @param {number} from @param {number} to */
  compare: (set, from, to) => `${links.set(set, "compare")}?from=${from}&to=${to}`,
};

/**
 * Throws for a link that is damaged, as a guess could offer to activate the wrong version.
 *
 * @returns {Place}
 */
export function currentPlace() {
  // A link takes punctuation along from the sentence that it stood in. Only a set's name can end in a dot.
  const address = /^#\/sets\/[\w.-]+$/.test(location.hash) ? location.hash : location.hash.replace(/[.,;:!?)\]>]+$/, "");
  const [path = "", search] = address.split("?");
  const [, first = "", set = "", tab = ""] = path.split("/");
  const [whole, from, to] = /^(?:(?:from=([1-9]\d*)&)?to=([1-9]\d*))?$/.exec(search ?? "") ?? [];
  if (whole === undefined) throw new Error(`This link is damaged: “${search}” should name two versions, as “from=1&to=2” does.`);
  const versions = { from: Number(from) || undefined, to: Number(to) || undefined };
  return first === "sets" ? { set, view: tab, ...versions } : { set: "", view: first, ...versions };
}
