// The dialog that puts a node file into a draft. The server reads the file, as the commands would.

/** @import * as api from "contract" */
/** @import { Row } from "../model/draft.js" */
import { call } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Latest, typingPause } from "../lib/timing.js";
import { Draft, statusOf } from "../model/draft.js";
import { dialogActions, openDialog, switcher } from "./controls.js";
import { hashingNote } from "./hashing.js";
import { errorNotice } from "./notices.js";

const [extending, replacing] = ["Add to the list, and update it", "Replace the list"];

export class NodeFileDialog {
  #text = h("textarea", {
    name: "text", rows: 8, spellcheck: false, autofocus: true, ariaLabel: "Node file",
    placeholder: "Names, one a line\nSpreadsheet rows, with their headings\nYAML or JSON\nnginx.conf, haproxy.cfg and the like",
    oninput: () => this.#read(new File([this.#text.value], this.#file.name)),
  });
  #chooser = h("input", { type: "file", onchange: () => this.#load(this.#chooser.files?.[0]) });
  #pool = h("input", { name: "pool", placeholder: "If the file has several", autocomplete: "off", oninput: () => this.#read() });
  #modes = h("div", {});
  #outcome = h("div", { className: "stack tight", role: "status" });
  #yes = h("button", { className: "primary", disabled: true }, "Use these nodes");
  #closed = new AbortController();
  #latest = new Latest(this.#closed.signal, (error) => this.#show(undefined, errorNotice(error)));
  #file = new File([], "");
  #extend = false;
  /** @type {api.Topology | undefined} What is shown. */
  #topology;
  #settings;
  #nodes;
  #use;

  /**
   * @param {Draft} draft
   * @param {Row[]} rows The list to replace or extend.
   * @param {(topology: api.Topology) => void} use
   */
  constructor({ settings }, rows, use) {
    this.#settings = { algorithm: settings.algorithm, replicas: settings.replicas, options: settings.resolved };
    this.#nodes = rows.map((row) => row.node);
    this.#use = use;
  }

  /** @param {string | File} content */
  open(content) {
    const form = h("form", { ondrop: (event) => this.#drop(event), ondragover: (event) => event.preventDefault() },
      this.#text, h("div", { className: "fields even" }, field("Or a file", this.#chooser), field("Upstream, backend or pool", this.#pool)),
      this.#modes, this.#outcome, dialogActions(this.#yes));
    const dialog = openDialog("Nodes from a list or a file", form, () => {
      if (!this.#topology) return;
      dialog.close();
      this.#use(this.#topology);
    });
    dialog.onclose = () => this.#closed.abort();
    if (content instanceof File) this.#load(content);
    else this.#load(new File([content], ""), content);
  }

  /** @param {DragEvent} event */
  #drop(event) {
    if (event.dataTransfer?.files[0]) event.preventDefault();
    this.#load(event.dataTransfer?.files[0]);
  }

  /**
   * A file is most often the whole list, and pasted text a part of it.
   *
   * @param {File | undefined} file
   * @param {string} [text] Its text, if at hand. Read later, that would replace what has been typed since.
   */
  async #load(file, text) {
    if (!file) return;
    this.#extend = file.name === "" && this.#nodes.length > 0;
    fill(this.#modes, this.#nodes.length > 0 && switcher([extending, replacing], this.#extend ? extending : replacing, (mode) => {
      this.#extend = mode === extending;
      this.#read();
    }));
    this.#text.value = text ?? await file.text();
    this.#read(file);
  }

  /** The file goes as bytes, as only the server knows which encodings it takes. */
  #read(file = this.#file) {
    this.#file = file;
    this.#topology = undefined;
    this.#yes.disabled = true;
    this.#outcome.ariaBusy = "true";
    this.#latest.run(async (signal) => {
      if (file.size === 0) return this.#show(undefined);
      const base = { ...this.#settings, nodes: this.#nodes };
      const body = { text: await base64(file), filename: file.name || undefined, pool: this.#pool.value.trim() || undefined, extend: this.#extend, base };
      const { topology, hashing } = await call("post", "/resolve", { query: { encoding: "base64" }, body, signal });
      this.#show(topology, [topology && describe(base, topology), hashingNote(hashing)]);
    }, typingPause);
  }

  /**
   * @param {api.Topology | undefined} topology
   * @param {import("../lib/dom.js").Child} [outcome]
   */
  #show(topology, outcome) {
    this.#topology = topology;
    this.#yes.disabled = !topology;
    this.#outcome.ariaBusy = "false";
    fill(this.#outcome, outcome);
  }
}

/**
 * @param {api.Topology} before
 * @param {api.Topology} after
 */
function describe(before, after) {
  const trial = new Draft(before);
  trial.become(after);
  const statuses = Map.groupBy(trial.rows.filter(statusOf), statusOf);
  return h("p", { className: "line wrap" },
    h("strong", {}, `${count(after.nodes.length, "node")} under ${after.algorithm}`),
    [...statuses].map(([status, rows]) => h("span", { className: `badge ${status}` }, `${count(rows.length, "node")} ${status}`)));
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/.*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
