import assert from "node:assert/strict";
import { test } from "node:test";
import { MIGRATIONS } from "../../src/store/postgres/migrations.ts";
import { PostgresStore } from "../../src/store/postgres/postgres-store.ts";
import { needsPostgres } from "../support/postgres.js";
import { newDatabase } from "./database.js";
import { creation, ended, heldForApproval, noted, noteOf } from "./runs.js";

async function given(t) {
  const { url, sql } = await newDatabase();
  const open = () => {
    const store = new PostgresStore(url);
    t.after(() => store.close());
    return store;
  };
  return { sql, open };
}

test("servers that start together on an empty database migrate it once", needsPostgres, async (t) => {
  const { sql, open } = await given(t);
  await Promise.all(Array.from({ length: 8 }, () => open().create(creation())));
  assert.equal((await sql("select from stepgate.migrations")).length, MIGRATIONS.length);
  assert.equal((await open().list({}, { limit: 1 })).total, 8);
});

test("a newer schema is refused and left untouched", needsPostgres, async (t) => {
  const { sql, open } = await given(t);
  const run = await open().create(creation());
  await sql("insert into stepgate.migrations values (999)");
  const store = open();
  for (const call of [() => store.load(run.id), () => store.create(creation()), () => store.delete(run.id)])
    await assert.rejects(call, /schema is version 999.*Upgrade Stepgate/);
  assert.deepEqual(await sql("select run_id from stepgate.records"), [{ run_id: run.id }]);
});

test("a later release's record makes the run read-only", needsPostgres, async (t) => {
  const { sql, open } = await given(t);
  const writer = open();
  const { id } = await writer.append(await writer.append(await writer.create(creation()), noted("a")), noted("b"));
  await sql("update stepgate.records set format = 99 where revision = 3");
  const store = open();
  await store.load(id);
  const run = await store.load(id);
  assert.deepEqual([run.isFromLaterRelease, noteOf(run)], [true, "a"]);
  await assert.rejects(store.append(run, noted("c")), /later release/);
});

for (const revision of [2, 3]) {
  test(`a history that has lost revision ${revision} of 3 is reported as damaged`, needsPostgres, async (t) => {
    const { sql, open } = await given(t);
    const writer = open();
    const { id } = await writer.append(await writer.append(await writer.create(creation()), noted("a")), noted("b"));
    await sql(`delete from stepgate.records where revision = ${revision}`);
    await assert.rejects(open().load(id), new RegExp(`revision ${revision} is missing`));
  });
}

test("a search counts exactly, whether few runs match or thousands", needsPostgres, async (t) => {
  const { sql, open } = await given(t);
  const store = open();
  await store.create(creation());
  await sql(`
    insert into stepgate.runs select copy.* from stepgate.runs as run, generate_series(1, 2500) as n,
    jsonb_populate_record(run, jsonb_build_object('id', 'run_' || n, 'search', 'ticket ' || n)) as copy`);
  const totalOf = async (query) => (await store.list({ query }, { limit: 1 })).total;
  assert.deepEqual(await Promise.all(["Ticket", "ticket 24", "t 2500", "99"].map(totalOf)), [2500, 111, 1, 43]);
});

test("a run that an earlier release stored is found by its branch and folder", needsPostgres, async (t) => {
  const { sql, open } = await given(t);
  await open().create(creation({ cwd: "/cache", unattended: { worktree: { branch: "stepgate/Fix-1" } } }));
  await sql(`
    update stepgate.runs set search = id;
    drop table stepgate.sign_outs;
    delete from stepgate.migrations where version = 4`);
  const store = open();
  for (const query of ["/project", "gate/fix-1"]) assert.equal((await store.list({ query }, { limit: 1 })).total, 1);
});

test("totals stay exact while many writers move runs between statuses", needsPostgres, async (t) => {
  const { open } = await given(t);
  const stores = [open(), open()];
  const live = async (_, index) => {
    const store = stores[index % 2];
    const waiting = await store.append(await store.create(creation()), heldForApproval());
    if (index % 3 === 0) await store.append(waiting, ended("failed"));
    if (index % 3 === 1) await store.delete(waiting.id);
  };
  await Promise.all(Array.from({ length: 60 }, live));
  const totalOf = async (status) => (await stores[0].list({ statuses: [status] }, { limit: 1 })).total;
  assert.deepEqual(await Promise.all(["running", "waiting", "failed"].map(totalOf)), [0, 20, 20]);
});
