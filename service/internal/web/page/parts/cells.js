// The controls that write one field of a node each, and no other.

/** @import { Row } from "../model/draft.js" */
import { fill, h } from "../lib/dom.js";
import { readNumber } from "../lib/typed.js";

/** @typedef {(row: Row, edited: () => void) => HTMLInputElement | HTMLTextAreaElement} Cell */

export const cells = {
  name: textCell("name"),
  zone: textCell("zone"),
  address: textCell("address"),
  id: numberCell("id", { placeholder: "id" }),
  weight: numberCell("weight", { required: true }),

  /** @type {Cell} */
  down: ({ node }, edited) => {
    const box = h("input", { type: "checkbox", checked: node.down });
    box.oninput = () => {
      node.down = box.checked || undefined;
      edited();
    };
    return box;
  },
};

/**
 * A field that wraps its text. An unseen copy, with which it shares a parent, gives it its height.
 *
 * @param {"name" | "zone" | "address"} field
 * @returns {Cell}
 */
function textCell(field) {
  return ({ node }, edited) => {
    const input = h("textarea", { rows: 1, value: node[field] ?? "", placeholder: field, spellcheck: false, autocapitalize: "off" });
    const copy = h("span", { ariaHidden: "true" }, `${input.value} `);
    input.onbeforeinput = (event) => event.inputType !== "insertLineBreak";
    input.oninput = () => {
      fill(copy, `${input.value} `);
      Object.assign(node, { [field]: input.value.trim() || (field === "name" ? "" : undefined) });
      edited();
    };
    h("div", { className: "growing" }, copy, input);
    return input;
  };
}

/**
 * @param {"weight" | "id"} field
 * @param {Partial<HTMLInputElement>} properties
 * @returns {Cell}
 */
function numberCell(field, properties) {
  return ({ node, unread }, edited) => numberInput(unread, field, node[field], properties, (value) => {
    node[field] = value;
    edited();
  });
}

/**
 * A field for a number. Text that is none waits in `unread`, where it stops the draft from being sent.
 *
 * @param {Record<string, string>} unread
 * @param {string} name
 * @param {unknown} value
 * @param {Partial<HTMLInputElement>} properties
 * @param {(value: number | undefined) => void} set Undefined for no number.
 */
export function numberInput(unread, name, value, properties, set) {
  const input = h("input", { name, inputMode: "decimal", autocomplete: "off", value: unread[name] ?? String(value ?? ""), ...properties });
  input.oninput = () => {
    const number = readNumber(input.value);
    const isNumber = !Number.isNaN(number);
    if (isNumber || (input.value.trim() === "" && !input.required)) delete unread[name];
    else unread[name] = input.value;
    set(isNumber ? number : undefined);
  };
  input.onchange = () => {
    if (input.value !== "" && !(name in unread)) input.value = String(readNumber(input.value));
  };
  return input;
}
