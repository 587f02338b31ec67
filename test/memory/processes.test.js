import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { startServer } from "../support/server.js";
import { onBothStores, SCOPE } from "./stores.js";

const WRITERS = 3;
const pair = (text) => ({
  operation: "ingest",
  scope: SCOPE,
  record: {
    format: "structured",
    memories: [{ content: `note ${text}` }, { content: `echo ${text}` }],
    entities: [{ name: "shared", entity_type: "topic", memory_indices: [0, 1] }],
  },
});
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const column = async ({ rows }, statement) => (await rows(statement)).flatMap(Object.values).sort();

onBothStores((open) => {
  test("servers that create the store and write to it at once all succeed", async (t) => {
    const memory = open();
    const servers = await times(WRITERS, () => startServer(t, memory));
    const query = { operation: "query", scope: SCOPE, query: { text: "note" } };
    const replies = await times(WRITERS * 40, (at) => servers[at % WRITERS].call("memory", at % 2 ? query : pair(at)));
    assert.deepEqual(
      replies.flatMap(({ error }) => error ?? []),
      [],
    );
    assert.deepEqual(await column(memory, "select id from memories"), replies.flatMap(({ ids = [] }) => ids).sort());
    assert.equal((await memory.rows("select id from places")).length, 1);
  });

  test("killing servers loses nothing acknowledged, and leaves nothing half written", async (t) => {
    const memory = open();
    const acknowledged = [];
    await times(WRITERS, async (writer) => {
      const server = await startServer(t, memory);
      let count = 0;
      const writing = times(4, async () => {
        for (;;) {
          const reply = await server.call("memory", pair(writer)).catch(() => undefined);
          if (!reply) return;
          acknowledged.push(...reply.ids);
          count++;
        }
      });
      await eventually(() => count > 15 * (writer + 1));
      await Promise.all([server.kill(), writing]);
    });
    // A write of our own waits for any commit that a killed server had already sent.
    await memory.call("maintain", { maintenance: { mode: "expire_flags" } });
    const stored = await column(memory, "select id from memories");
    assert.deepEqual(
      acknowledged.filter((id) => !stored.includes(id)),
      [],
    );
    assert.deepEqual(await column(memory, "select memory_id from attachments"), stored);
    assert.deepEqual(await column(memory, "select subject_id from audit where action = 'CREATED'"), stored);
    assert.equal((await memory.find("echo")).length, 10);
  });
});
