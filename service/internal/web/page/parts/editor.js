// The table in which a draft's nodes are edited, under its settings.

/** @import * as api from "contract" */
/** @import { Draft, Row } from "../model/draft.js" */
/** @import { Column } from "./table.js" */
import { ProblemError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { statusOf } from "../model/draft.js";
import { searchText } from "../model/node.js";
import { optionalNumber, settingsForm } from "./settings.js";
import { PagedTable } from "./table.js";

export class Editor {
  /** @type {PagedTable<Row>} */
  #table = new PagedTable(12, (row) => `${searchText(row.node)} ${statusOf(row)}`);
  /** @type {WeakMap<Row, Record<string, HTMLElement>>} The controls last drawn for a row, by field. */
  #controls = new WeakMap();
  #add = h("button", { type: "button", className: "add", onclick: () => this.#goTo(this.#draft.add()) }, "Add node");
  #draft;
  #changed;

  /**
   * @param {Draft} draft
   * @param {api.Algorithm[]} algorithms
   * @param {() => void} changed Called after each edit.
   */
  constructor(draft, algorithms, changed) {
    this.#draft = draft;
    this.#changed = changed;
    const settings = settingsForm(draft, algorithms, () => {
      this.#draw();
      changed();
    });
    this.element = h("div", { className: "editor stack" }, settings, h("div", { className: "stack tight" }, this.#table.element, this.#add));
    this.#draw();
  }

  /**
   * Marks the control that an error names, if it names one, and clears the last mark.
   *
   * @param {unknown} error
   */
  blame(error) {
    for (const control of this.element.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
    const path = (error instanceof ProblemError && error.problem.field) || "";
    const [, index, field = ""] = /(?:nodes\[(\d+)\]\.)?(\w+)$/.exec(path) ?? [];
    const row = this.#draft.kept[Number(index)];
    const control = row ? this.#controls.get(row)?.[field] : this.element.querySelector(`.fields [name="${field}"]`);
    if (control) control.ariaInvalid = "true";
  }

  #draw() {
    const { rows, settings } = this.#draft;
    const hasIDs = settings.algorithm === "haproxy-consistent" || rows.some((row) => row.node.id);
    /** @type {Column<Row>[]} */
    const columns = [
      { title: "Name", kind: "subject", cell: (row) => this.#nameInput(row) },
      { title: "Zone", kind: "zone", cell: (row) => this.#input(row, "zone", optionalText, { placeholder: "zone" }) },
      { title: "Address", kind: "address", cell: (row) => this.#input(row, "address", optionalText, { placeholder: "address" }) },
      { title: "ID", kind: "id", cell: (row) => this.#input(row, "id", optionalNumber, { type: "number", placeholder: "id" }) },
      { title: "Weight", kind: "amount", cell: (row) => this.#input(row, "weight", (input) => input.valueAsNumber, { type: "number", step: "any", min: "0" }) },
      { title: "Down", kind: "flag", cell: (row) => this.#input(row, "down", (input) => input.checked || undefined, { type: "checkbox", checked: row.node.down }) },
      { title: "Remove", kind: "tool untitled", cell: (row) => this.#removeButton(row) },
    ];
    this.#table.show({ label: "Nodes", rowKind: statusOf, columns: columns.filter(({ title }) => hasIDs || title !== "ID") }, rows);
  }

  /**
   * A control that writes one field of a node, and no other.
   *
   * @template {keyof api.Node} Field
   * @param {Row} row
   * @param {Field} field
   * @param {(input: HTMLInputElement) => api.Node[Field]} read
   * @param {Partial<HTMLInputElement>} [properties]
   */
  #input(row, field, read, properties) {
    const input = h("input", {
      name: field, ariaLabel: `${row.node.name} ${field}`, autocomplete: "off", spellcheck: false, disabled: row.removed,
      value: String(row.node[field] ?? ""), ...properties,
      oninput: () => {
        row.node[field] = read(input);
        input.closest("tr")?.setAttribute("class", statusOf(row));
        this.#changed();
      },
    });
    return this.#remember(row, field, input);
  }

  /**
   * Pasting a list of names adds a node for each. They replace a row that is new, and never a stored one.
   *
   * @param {Row} row
   */
  #nameInput(row) {
    const input = this.#input(row, "name", ({ value }) => value.trim());
    input.onpaste = (event) => {
      const names = (event.clipboardData?.getData("text") ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
      if (names.length < 2) return;
      event.preventDefault();
      this.#draft.addLike(row.node, names);
      if (!row.original) this.#draft.remove(row);
      this.#goTo(this.#draft.rows.at(-1) ?? row);
    };
    return input;
  }

  /** @param {Row} row */
  #removeButton(row) {
    const label = `${row.removed ? "Put back" : "Remove"} ${row.node.name}`;
    const button = h("button", { type: "button", className: "quiet", title: label, ariaLabel: label }, row.removed ? "↺" : "×");
    button.onclick = () => {
      if (row.removed) row.removed = false;
      else this.#draft.remove(row);
      this.#draw();
      const again = this.#controls.get(row)?.remove;
      (again?.isConnected ? again : this.#add).focus();
      this.#changed();
    };
    return this.#remember(row, "remove", button);
  }

  /**
   * @template {HTMLElement} Control
   * @param {Row} row
   * @param {string} field
   * @param {Control} control
   */
  #remember(row, field, control) {
    this.#controls.set(row, { ...this.#controls.get(row), [field]: control });
    return control;
  }

  /**
   * Shows rows that were added, with one's name ready to be typed over.
   *
   * @param {Row} row
   */
  #goTo(row) {
    this.#draw();
    this.#table.reveal(row);
    const input = this.#controls.get(row)?.name;
    input?.focus();
    if (input instanceof HTMLInputElement) input.select();
    this.#changed();
  }
}

/** @param {HTMLInputElement} input */
function optionalText(input) {
  return input.value.trim() || undefined;
}
