// The controls for a draft's algorithm, replicas and options.

/** @import * as api from "contract" */
/** @import { Settings } from "../model/settings.js" */
import { field, fill, h } from "../lib/dom.js";
import { numberInput } from "./cells.js";

export class SettingsForm {
  element = h("div", { className: "fields" });
  #options = h("div", { className: "contents" });
  /** @type {(() => void)[]} */
  #updates = [];
  #algorithms;
  #changed;

  /**
   * @param {api.Algorithm[]} algorithms
   * @param {(field: string) => void} changed
   */
  constructor(algorithms, changed) {
    this.#algorithms = algorithms;
    this.#changed = changed;
  }

  /** @param {Settings} settings */
  show(settings) {
    const choice = h("select", { name: "algorithm" },
      this.#algorithms.map(({ name }) => h("option", { selected: name === settings.algorithm }, name)));
    const drawOptions = () => {
      const algorithm = this.#algorithms[choice.selectedIndex];
      choice.title = algorithm?.description ?? "";
      this.#updates = [];
      fill(this.#options, algorithm?.options.map((option) => field(titleOf(option), this.#control(settings, option))));
      this.showResolved();
    };
    choice.onchange = () => {
      settings.switchTo(this.#algorithms[choice.selectedIndex]?.name ?? settings.algorithm);
      drawOptions();
      this.#changed("algorithm");
    };
    const replicas = numberInput(settings.unread, "replicas", settings.replicas, { required: true }, (value) => {
      settings.replicas = value ?? settings.replicas;
      this.#changed("replicas");
    });
    this.#options = h("div", { className: "contents" });
    drawOptions();
    fill(this.element, field("Algorithm", choice), field("Replicas", replicas), this.#options);
  }

  /** Shows what the server made of the options that were not given. */
  showResolved() {
    for (const update of this.#updates) update();
  }

  /**
   * @param {Settings} settings
   * @param {api.AlgorithmOption} option
   */
  #control(settings, { name, type, description: title, choices, default: fallback }) {
    /** @type {(value: string | number | boolean | undefined) => void} */
    const set = (value) => {
      settings.options[name] = value;
      settings.touched = true;
      this.#changed(name);
    };
    const given = settings.options[name];
    const values = type === "boolean" ? [false, true] : choices;
    if (values) {
      const select = h("select", { name, title, onchange: () => set(values[select.selectedIndex]) }, values.map((one) => h("option", {}, String(one))));
      this.#updates.push(() => (select.value = String(settings.options[name] ?? settings.resolved[name] ?? fallback ?? false)));
      return select;
    }
    const input = type === "string"
      ? h("input", { name, title, autocomplete: "off", spellcheck: false, value: String(given ?? ""), oninput: () => set(input.value) })
      : numberInput(settings.unread, name, given, { title }, set);
    this.#updates.push(() => {
      input.placeholder = String(settings.resolved[name] ?? fallback ?? "none");
      if (!(name in settings.options)) input.value = String(settings.resolved[name] ?? "");
    });
    return input;
  }
}

/** @param {api.AlgorithmOption} option */
function titleOf({ name }) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
