import assert from "node:assert/strict";
import { test } from "node:test";
import { mockServer } from "../support/mock-server.js";
import { labConfig, refuse } from "../support/models.js";
import { onBothStores } from "./stores.js";

const TOPICS = [/car|automobile/, /cat|kitten/, /tax/];

onBothStores((open) => {
  async function withModel(t, answer) {
    const { url } = await mockServer(t, answer);
    const config = labConfig(url, { embedding: { model: "topics" } }, { retry_delay: 0.1 });
    return open({ WORKFLOW_SECRET_LAB_KEY: "lab-key" }, { "llm-config.yml": JSON.stringify(config) });
  }

  test("an embedding profile finds by meaning too, and still leaves out what is unrelated", async (t) => {
    const { store, find, call, query } = await withModel(t, ({ json }) => ({
      data: json.input.map((text, index) => ({ index, embedding: TOPICS.map((topic) => Number(topic.test(text))) })),
    }));
    await store("the car is red");
    await store("red tape");
    assert.deepEqual(await find("red automobile"), ["the car is red", "red tape"]);
    assert.deepEqual(await find("automobile"), ["the car is red"]);
    assert.deepEqual(await find("tax"), []);

    const entities = ["garage", "pets"].map((name, at) => ({ name, entity_type: "t", memory_indices: [at] }));
    await call("ingest", {
      record: { format: "structured", memories: [{ content: "car" }, { content: "cat" }], entities },
    });
    await call("maintain");
    const { communities } = await query("kitten", { mode: "communities" });
    assert.deepEqual(communities, [{ content: "Community: pets" }, { content: "Community: garage" }]);
  });

  test("maintain gives a vector to each memory that was stored while embedding failed, once", async (t) => {
    let [isDown, embedded] = [true, 0];
    const { find, call } = await withModel(t, ({ json }, response) => {
      if (isDown) return refuse(response, 400, "down");
      embedded += json.input.length;
      return { data: json.input.map((text) => ({ embedding: TOPICS.map((topic) => Number(topic.test(text))) })) };
    });
    const memories = [...Array(70).fill({ content: "tax" }), { content: "the car is red" }];
    await call("ingest", { record: { format: "structured", memories } });
    await call("maintain");
    isDown = false;
    await call("maintain");
    await call("maintain");
    assert.equal(embedded, 71);
    assert.deepEqual(await find("automobile"), ["the car is red"]);
  });

  for (const status of [400, 500])
    test(`a text that always gets ${status} costs no other memory its vector`, async (t) => {
      let [isDown, offeredAlone] = [true, 0];
      const { find, call } = await withModel(t, ({ json }, response) => {
        if (json.input.join() === "too many tokens") offeredAlone++;
        if (isDown || json.input.includes("too many tokens")) return refuse(response, status, "refused");
        return { data: json.input.map((text) => ({ embedding: TOPICS.map((topic) => Number(topic.test(text))) })) };
      });
      const ingestAfter = (refused, content) => {
        const memories = [...Array(refused).fill({ content: "too many tokens" }), { content }];
        return call("ingest", { record: { format: "structured", memories } });
      };
      await ingestAfter(65, "the car is red");
      isDown = false;
      await ingestAfter(2, "the cat is black");
      assert.deepEqual([await find("kitten"), await find("automobile")], [["the cat is black"], []]);
      assert.equal(offeredAlone, 2, "retries would use up the time of the texts that follow");
      await call("maintain");
      assert.deepEqual(await find("automobile"), ["the car is red"]);
    });

  test("a failing embedding service leaves text search working, and the log says so", async (t) => {
    const { store, find, logged } = await withModel(t, (_, response) => refuse(response, 400, "no such model"));
    await store("note");
    assert.deepEqual(await find("note"), ["note"]);
    assert.match(logged.at(-1), /without embeddings.*no such model/);
  });
});
