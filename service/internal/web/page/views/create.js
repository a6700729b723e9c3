// Makes a new set.

/** @import { Visit } from "../main.js" */
import { call, isProblem } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { links } from "../lib/links.js";
import { Draft } from "../model/draft.js";
import { Editor } from "../parts/editor.js";
import { announce, errorNotice } from "../parts/notices.js";

/** @param {Visit} visit */
export async function createView({ signal }) {
  const { algorithms } = await call("get", "/algorithms", { signal });
  const draft = new Draft({ nodes: [] });
  draft.add();
  const failure = h("div", { className: "slot" });
  const editor = new Editor(draft, algorithms, () => fill(failure));
  const name = h("input", {
    name: "set", required: true, autofocus: true, autocomplete: "off", placeholder: "cache",
    pattern: "[A-Za-z0-9][\\w.\\-]*", title: "Letters, digits, dots, hyphens and underscores",
  });

  async function create() {
    const set = name.value;
    try {
      await call("post", "/sets/{set}/versions", { path: { set }, query: { expect: 0 }, body: draft.topology() });
      announce(`Made the set ${set}.`);
      location.hash = links.set(set);
    } catch (error) {
      const taken = isProblem(error, "urn:berth:problem:stale-revision");
      fill(failure, errorNotice(taken ? `There is a set named ${set} already. Choose another name.` : error));
      editor.blame(error);
    }
  }

  const form = h("form", { className: "card stack" },
    field("Name", name),
    editor.element,
    h("p", { className: "muted" }, "To add many nodes, paste their names, one a line, into a node’s name."),
    failure,
    h("div", { className: "actions" },
      h("a", { className: "button", href: links.sets }, "Cancel"),
      h("button", { className: "primary" }, "Make set")));
  form.onsubmit = (event) => {
    event.preventDefault();
    create();
  };
  return h("div", { className: "stack medium" }, h("h1", {}, "New set"), form);
}
