// Holds the documented hrw.mjs, which lies beside this file when it runs, against each vector file named.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { owners } from "./hrw.mjs";

for (const path of process.argv.slice(2)) {
  const vector = JSON.parse(readFileSync(path, "utf8"));
  vector.keys.forEach((key, i) => {
    const want = vector.owners[i].map((index) => vector.topology.nodes[index].name);
    const got = owners(vector.topology, key);
    assert.deepEqual({ path, key, owners: got }, { path, key, owners: want });
  });
  console.log(`${vector.keys.length} keys agree`);
}
