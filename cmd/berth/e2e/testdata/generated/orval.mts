// This program calls a server through orval's client.
import * as berth from "./berth.mjs";

const auth = { headers: { Authorization: `Bearer ${process.env.BERTH_TOKEN}` } };

const nodes = [{ name: "a" }, { name: "b" }, { name: "c" }];
await berth.storeVersion("cache", { nodes }, {}, auth);
await berth.storeVersion("cache", { nodes: [...nodes, { name: "d" }] }, {}, auth);

const [keys, exclude] = [["x,y", "z"], ["a", "b"]];
const one = await berth.locate({ set: "cache", key: keys, exclude }, auth);
if (one.status === 200 && typeof one.data === "object") console.log("get", one.data.results[0].key);
const batch = await berth.locateBatch({ keys }, { set: "cache", exclude }, auth);
if (batch.status === 200 && typeof batch.data === "object") {
  for (const result of batch.data.results) console.log("post", result.key, result.nodes[0]);
}
const diff = await berth.diff({ set: "cache", to: 2 }, auth);
if (diff.status === 200) console.log("moved", diff.data.moved);
const balance = await berth.balanceBatch({ keys }, { set: "cache" }, auth);
if (balance.status === 200) console.log("balance", balance.data.nodes.length);
const set = await berth.activate("cache", { version: 2 }, auth);
if (set.status === 200) console.log("active", set.data.active);
const list = await berth.listAlgorithms(auth);
if (list.status === 200) console.log("default", list.data.algorithms[0].name);
const absent = await berth.getSet("absent", {}, auth);
if (absent.status !== 200) console.log(absent.status, absent.data.type);
