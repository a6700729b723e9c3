// The controls for a draft's algorithm, replicas and options.

/** @import * as api from "contract" */
/** @import { Draft } from "../model/draft.js" */
import { field, fill, h } from "../lib/dom.js";

/**
 * @param {Draft} draft
 * @param {api.Algorithm[]} algorithms
 * @param {() => void} changed
 */
export function settingsForm(draft, algorithms, changed) {
  const { settings } = draft;
  const options = h("div", { className: "contents" });
  const choice = h("select", { name: "algorithm" },
    algorithms.map(({ name }) => h("option", { selected: name === settings.algorithm }, name)));
  const replicas = h("input", { name: "replicas", type: "number", min: "1", value: String(settings.replicas) });

  function drawOptions() {
    const algorithm = algorithms[choice.selectedIndex];
    choice.title = algorithm?.description ?? "";
    fill(options, algorithm?.options.map((option) => optionField(option, settings.options[option.name], (value) => {
      settings.options[option.name] = value;
      changed();
    })));
  }

  choice.onchange = () => {
    const algorithm = algorithms[choice.selectedIndex];
    if (algorithm) draft.switchTo(algorithm);
    drawOptions();
    changed();
  };
  replicas.oninput = () => {
    settings.replicas = replicas.valueAsNumber;
    changed();
  };
  drawOptions();
  return h("div", { className: "fields" }, field("Algorithm", choice), field("Replicas", replicas), options);
}

/**
 * @param {api.Option} option
 * @param {string | number | boolean | undefined} value
 * @param {(value: string | number | boolean | undefined) => void} set Undefined asks for the default.
 */
function optionField({ name, type, description, choices, default: fallback }, value, set) {
  const label = name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
  const values = type === "boolean" ? [false, true] : choices;
  if (values) {
    const select = h("select", { name, title: description, onchange: () => set(values[select.selectedIndex]) },
      values.map((one) => h("option", { selected: one === (value ?? fallback) }, String(one))));
    return field(label, select);
  }
  const input = h("input", {
    name, type: type === "string" ? "text" : "number", step: "any", title: description, autocomplete: "off",
    value: String(value ?? ""), placeholder: String(fallback ?? "none"),
    oninput: () => set(type === "string" ? input.value || undefined : optionalNumber(input)),
  });
  return field(label, input);
}

/**
 * Reads a number that may be left out. What is not a number gives NaN, which a draft refuses.
 *
 * @param {HTMLInputElement} input
 */
export function optionalNumber(input) {
  return input.value === "" && !input.validity.badInput ? undefined : input.valueAsNumber;
}
