import assert from "node:assert/strict";
import { test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { eventually } from "../support/eventually.js";
import { serve, serveWithoutModule } from "./support.js";

const holding = (client, count) => eventually(async () => (await client.call("state")).held === count);

for (const kind of ["module", "child"]) {
  test(`50 clients with the same request ids share one ${kind}, and each hears only its own`, async (t) => {
    const gateway = await serve(t, { withModule: kind === "module" });
    const clients = await Promise.all(Array.from({ length: 50 }, () => gateway.connect(kind)));
    const calls = clients.map(async (client, index) => {
      const progress = [];
      const onprogress = ({ message }) => progress.push(message);
      return { ...(await client.call("hold", { tag: `c${index}` }, { onprogress })), progress };
    });
    const observer = await gateway.connect(kind);
    await holding(observer, 50);
    await observer.call("release");
    assert.deepEqual(
      await Promise.all(calls),
      clients.map((_, index) => ({ tag: `c${index}`, progress: [`c${index}`] })),
    );
    assert.equal(observer.getInstructions(), "Probe me.");
  });

  test(`a client that cancels or disconnects ends only its own call to a ${kind}`, async (t) => {
    const gateway = await serve(t, { withModule: kind === "module" });
    const [cancels, leaves, stays, observer] = await Promise.all([1, 2, 3, 4].map(() => gateway.connect(kind)));
    const giveUp = new AbortController();
    const outcomes = Promise.allSettled([
      cancels.call("hold", { tag: "cancels" }, { signal: giveUp.signal }),
      leaves.call("hold", { tag: "leaves" }),
      stays.call("hold", { tag: "stays" }),
    ]);
    await holding(observer, 3);
    giveUp.abort();
    await leaves.close();
    await holding(observer, 1);
    assert.deepEqual((await observer.call("state")).cancelled.sort(), ["cancels", "leaves"]);
    await observer.call("release");
    assert.deepEqual((await outcomes)[2].value, { tag: "stays" });
  });
}

test("a question goes to the client whose call raised it, or to nobody", async (t) => {
  const gateway = await serve(t);
  const [ann, bob] = await Promise.all(
    ["Ann", "Bob"].map(async (name) => {
      const client = await gateway.connect("module", { capabilities: { elicitation: {} } });
      client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name } }));
      return client;
    }),
  );
  assert.equal((await bob.call("askAnyone")).content.name, "Bob");
  const held = ann.call("hold");
  await holding(bob, 1);
  assert.equal((await bob.call("ask")).content.name, "Bob");
  await assert.rejects(bob.call("askAnyone"), /cannot tell which client/);
  await assert.rejects((await gateway.connect("module")).call("ask"), /does not support elicitation/);
  await bob.call("release");
  await held;
});

test("subscriptions and log levels are each client's own", async (t) => {
  const gateway = await serveWithoutModule(t);
  const [ann, bob] = await Promise.all([gateway.connect("child"), gateway.connect("child")]);
  await ann.setLoggingLevel("error");
  for (const client of [ann, bob]) for (const level of ["info", "error"]) await client.call("log", { level });
  const logged = ({ heard }) => heard.flatMap(({ data }) => data ?? []);
  assert.deepEqual([logged(ann), logged(bob)], [["error"], ["info", "error"]]);

  const uri = "probe://a";
  for (const client of [ann, bob]) await client.subscribeResource({ uri });
  await bob.unsubscribeResource({ uri });
  await bob.call("update", { uri });
  await eventually(() => [ann, bob].every(({ heard }) => heard.at(-1).method === "notifications/tools/list_changed"));
  const updated = ({ heard }) => heard.flatMap((notice) => notice.uri ?? []);
  assert.deepEqual([updated(ann), updated(bob)], [[uri], []]);

  process.kill((await bob.call("state")).pid, "SIGKILL");
  await eventually(async () => !(await gateway.health()).loaded.includes("child"));
  assert.deepEqual((await bob.call("state")).subscribed, [uri]);
  await ann.transport.terminateSession();
  assert.deepEqual((await bob.call("state")).subscribed, []);
});
