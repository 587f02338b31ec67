import assert from "node:assert/strict";
import { test } from "node:test";
import { PostgresStore } from "../../src/store/postgres/postgres-store.ts";
import { StorageError } from "../../src/store/storage-error.ts";
import { newDatabase } from "../store/database.js";
import { creation, noted, notesIn } from "../store/runs.js";
import { eventually } from "../support/eventually.js";
import { needsPostgres } from "../support/postgres.js";
import { startProxy } from "./proxy.js";

/** A run, a store behind the proxy, and another that nothing disturbs. */
async function given(t) {
  const { url, sql } = await newDatabase();
  const proxy = await startProxy(t, url);
  const [store, direct] = [new PostgresStore(proxy.url), new PostgresStore(url)];
  t.after(() => Promise.all([store.close(), direct.close()]));
  return { proxy, store, direct, sql, run: await store.create(creation()) };
}

test("a creation, an append and a deletion each count once when their answer is lost", needsPostgres, async (t) => {
  const { proxy, store, direct } = await given(t);
  const [run] = await Promise.all([store.create(creation({ title: "unanswered" })), proxy.loseAnswerTo("unanswered")]);
  const [next] = await Promise.all([store.append(run, noted("once")), proxy.loseAnswerTo("once")]);
  assert.equal(next.revision, 2);
  assert.deepEqual(await notesIn(direct, run.id), ["once"]);
  const [deleted] = await Promise.all([store.delete(run.id), proxy.loseAnswerTo("delete from")]);
  assert.deepEqual([deleted, (await direct.list({}, { limit: 1 })).total], [true, 1]);
});

test("an append that lost to a rival is not taken for one whose answer was lost", needsPostgres, async (t) => {
  const { proxy, store, direct, run } = await given(t);
  await direct.append(run, noted("rival"));
  const [next] = await Promise.all([store.append(run, noted("late")), proxy.loseAnswerTo("late")]);
  assert.equal(next, undefined);
});

for (const fault of ["close", "fallSilent"]) {
  test(
    `calls fail while connections ${fault === "close" ? "are refused" : "hang"}, and work again afterwards`,
    needsPostgres,
    async (t) => {
      const { proxy, store, direct, run } = await given(t);
      proxy[fault]();
      const calls = [
        store.load(run.id),
        store.append(run, noted("lost")),
        store.list({}, { limit: 1 }),
        store.create(creation()),
      ];
      await Promise.all(calls.map((call) => assert.rejects(call, StorageError)));
      proxy.open();
      await eventually(() => store.append(run, noted("kept")));
      assert.deepEqual(await notesIn(direct, run.id), ["kept"]);
    },
  );
}

test("a watcher that was cut off catches up on changes and deletions", needsPostgres, async (t) => {
  const { proxy, store, direct, run, sql } = await given(t);
  const [doomed, untouched] = [await direct.create(creation()), await direct.create(creation())];
  await sql("update stepgate.runs set changed_at = now() - interval '1 hour'");
  const heard = new Set();
  store.watch((id) => heard.add(id));
  const first = await direct.create(creation());
  await eventually(() => heard.has(first.id));

  proxy.close();
  await direct.append(run, noted("unheard"));
  await direct.delete(doomed.id);
  proxy.open();
  await eventually(() => heard.has(run.id) && heard.has(doomed.id));
  assert.equal(heard.has(untouched.id), false);
});

test("no error gives the password away", needsPostgres, async (t) => {
  const { url } = await newDatabase();
  for (const wrong of [url.replace("postgres@", "nobody:hunter2@"), url.replace("postgres@", "a:hunter2@[")]) {
    const store = new PostgresStore(wrong);
    t.after(() => store.close());
    await assert.rejects(
      store.list({}, { limit: 1 }),
      (error) => error instanceof StorageError && !error.message.includes("hunter2"),
    );
  }
});
