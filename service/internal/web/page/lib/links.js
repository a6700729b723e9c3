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

/** @returns {Place} */
export function currentPlace() {
  const [path = "", search] = location.hash.split("?");
  const [, first = "", set = "", tab = ""] = path.split("/");
  const query = new URLSearchParams(search);
  const versions = { from: Number(query.get("from")) || undefined, to: Number(query.get("to")) || undefined };
  return first === "sets" ? { set, view: tab, ...versions } : { set: "", view: first, ...versions };
}
