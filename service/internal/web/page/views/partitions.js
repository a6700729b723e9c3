// The Partitions tab: who owns each partition now, and which of them a rollout is moving.

/** @import { Visit } from "../main.js" */
/** @import { Watch } from "../model/watch.js" */
import { call } from "../lib/api.js";
import { card, fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { Latest } from "../lib/timing.js";
import { searchTexts } from "../model/node.js";
import { errorNotice } from "../parts/notices.js";
import { PartitionMap } from "../parts/partitions.js";

/**
 * @param {Watch} watch
 * @param {Visit} visit
 */
export function partitionsTab(watch, { signal }) {
  const map = new PartitionMap();
  const [caption, body] = [h("span", { className: "muted", role: "status" }), h("div", {})];
  /** @type {(text: string, content: HTMLElement) => void} */
  const draw = (text, content) => {
    fill(caption, text);
    fill(body, content).ariaBusy = "false";
  };
  const latest = new Latest(signal, (error) => draw("", errorNotice(error)));

  watch.subscribe(() => watch.state !== "offline" && latest.run(async (signal) => {
    body.ariaBusy = "true";
    const { count: total, partitions, rollout } = await call("get", "/partitions", { query: { set: watch.name }, signal });
    const cells = partitions.map(({ partition, nodes, also = [] }) => ({ partition, node: nodes[0] ?? "", lists: [nodes, also], moves: also.length > 0 }));
    const shifting = rollout?.phase === "shifting";
    map.show({ total, cells, titles: shifting ? ["Read from", "Also written to"] : ["Owners"], about: searchTexts(watch.active.topology) });
    const moving = shifting ? `. The ${number(cells.filter((cell) => cell.moves).length)} in full colour are moving` : "";
    draw(`${count(total, "partition")}, coloured by first owner${moving}`, map.element);
  }));
  return card("Partitions", caption, body);
}
