// Takes the named client of docs/clients.md through a rollout from the node "old" to "new".
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { join } from "./member.mjs";

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${process.env.BERTH_TOKEN}`, "Content-Type": "application/json" };
  const reply = await fetch(`http://localhost:7654/sets/kv${path}`, { method, headers, body: JSON.stringify(body) });
  assert.ok(reply.ok, `${method} ${path}: ${reply.status}`);
  return reply.status === 204 ? undefined : reply.json();
}

async function step(method, path, body) {
  while (!(await call("GET", "/clients")).settled) await setTimeout(10);
  await call(method, `/rollout${path}`, body);
}

let tell;
const lost = new Promise((resolve) => (tell = resolve));
const client = await join("kv", "web-1", tell);
const route = () => client.route("user:42", async (read, write) => `${read} / ${write}`);
assert.equal(await route(), "old / old");

// An operation in flight holds the rollout.
let end, slow;
await new Promise((begun) => (slow = client.route("user:42", () => new Promise((resolve) => begun((end = resolve))))));
await step("PUT", "", { to: 2 });
await setTimeout(300);
assert.equal((await call("GET", "/clients")).settled, false);
assert.equal(await route(), "old / old,new");
end();
await slow;

await step("PUT", "", { progress: 1 });
assert.equal(await route(), "new / new,old");
await step("POST", "/finish", {});
assert.equal(await route(), "new / new");

const namesake = await join("kv", "web-1", assert.fail);
await step("DELETE", "");
assert.match(await lost, /web-1/);
await assert.rejects(route);
await namesake.leave();
assert.deepEqual((await call("GET", "/clients")).clients, []);
