// The clients that a set waits for, kept live. Acknowledging raises no revision, so they are polled.

/** @import * as api from "contract" */
/** @import { Watch } from "../model/watch.js" */
import { call, isProblem } from "../lib/api.js";
import { card, fill, h, name } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { repeat } from "../lib/timing.js";
import { confirmWrite } from "./confirm.js";
import { errorNotice } from "./notices.js";
import { PagedTable } from "./table.js";

const limit = 1000;

export class Clients {
  #total = h("span", { className: "muted", role: "status" });
  #body = h("div", { className: "stack" });
  /** @type {PagedTable<api.ClientStatus>} */
  #table = new PagedTable(10);
  element = card("Clients", this.#total, this.#body);
  /** @type {api.ClientPage | undefined} */
  #page;
  #watch;
  #visit;
  #changed;

  /**
   * @param {Watch} watch
   * @param {import("../main.js").Visit} visit
   * @param {() => void} changed
   */
  constructor(watch, visit, changed) {
    this.#watch = watch;
    this.#visit = visit;
    this.#changed = changed;
    watch.subscribe(() => void this.#refresh());
    repeat(visit.signal, 1000, () => this.#refresh());
  }

  /** Whether all are known to have acknowledged the revision that is shown. */
  get settled() {
    return this.#page?.settled === true && this.#page.revision === this.#watch.set.revision;
  }

  async #refresh() {
    try {
      const page = await call("get", "/sets/{set}/clients", { path: { set: this.#watch.name }, query: { limit }, signal: this.#visit.signal });
      if (JSON.stringify(page) === JSON.stringify(this.#page)) return;
      this.#page = page;
      this.#draw(page);
    } catch (error) {
      this.#page = undefined;
      fill(this.#total);
      fill(this.#body, errorNotice(error));
    }
    this.#changed();
  }

  /** @param {api.ClientPage} page */
  #draw({ revision, total, lagging, clients }) {
    /** @type {(client: api.ClientStatus) => boolean} */
    const behind = (client) => client.revision < revision;
    fill(this.#total, total > 0 && (lagging > 0 ? `Waiting for ${number(lagging)} of ${count(total, "client")}` : `All at revision ${revision}`));
    this.#table.show({
      label: "Clients", text: (client) => `${client.name} ${behind(client) ? "behind" : "ready"}`,
      columns: [
        { title: "Client", kind: "subject", cell: (client) => name(client.name) },
        { title: "State", kind: "readiness", cell: (client) =>
          h("span", { className: `badge ${behind(client) ? "down" : "up"}` }, behind(client) ? `behind by ${number(revision - client.revision)}` : "ready") },
        { title: "Evict", kind: "figure untitled", cell: (client) => this.#visit.canWrite && behind(client) &&
          h("button", { className: "quiet small", ariaLabel: `Evict ${client.name}`, onclick: () => this.#evict(client.name) }, "Evict…") },
      ],
    }, clients);
    fill(this.#body,
      total > 0 ? this.#table.element : h("p", { className: "empty" },
        "No client has joined, so Berth waits for none. Before each copy or drop, give your writers time to see the latest step."),
      total > limit && h("p", { className: "muted" }, `These are the ${number(limit)} that are furthest behind.`));
  }

  /** @param {string} client */
  async #evict(client) {
    const path = { set: this.#watch.name, name: client };
    await confirmWrite({
      title: `Evict ${client}?`,
      verb: "Evict",
      noComment: true,
      details: h("p", {}, "The rollout stops waiting for it. Do this only if the process is gone: one that still runs could write to the wrong nodes."),
      write: () => call("delete", "/sets/{set}/clients/{name}", { path }).catch((error) => {
        if (!isProblem(error, "urn:berth:problem:not-found")) throw error;
      }),
      holds: async () => false, // Trying again does no harm.
    });
    await this.#refresh();
  }
}
