import assert from "node:assert/strict";
import { test } from "node:test";
import { againstDeleting } from "../../src/engine/deletion.ts";
import { openRuntime } from "../../src/runtime/runtime.ts";
import { createLog } from "../../src/support/log.ts";
import { readSettings } from "../../src/support/settings.ts";
import { creation, ended } from "../store/runs.js";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const LATER = "9999-01-01T00:00:00.000Z";

/** A completed run, its child and its grandchild. */
async function family(t) {
  const project = scratchProject();
  const settings = readSettings(project.env, project.cwd);
  const runtime = await openRuntime(settings, createLog(settings), { role: "observer" });
  t.after(() => runtime.close());
  const { store, housekeeping } = runtime;
  const ids = [];
  for (const depth of [0, 1, 2]) {
    const parent = depth > 0 ? { run: ids.at(-1), root: ids[0], step: "work", depth } : undefined;
    const run = await store.create(creation({ parent }));
    await store.append(run, ended("completed"));
    ids.push(run.id);
  }
  const left = async () => (await Promise.all(ids.map((id) => store.load(id)))).flatMap((run) => run?.id ?? []);
  return { project, store, housekeeping, ids, left };
}

test("a run is spared if it has a parent, or has changed since it was seen", () => {
  const run = { id: "c", updatedAt: "now" };
  assert.match(againstDeleting(run, { ancestors: ["b", "a"] }).message, /Delete a instead/);
  assert.equal(againstDeleting(run, { ancestors: [], seenAt: "then" }).code, "stale_ticket");
  for (const seenAt of ["now", undefined]) assert.equal(againstDeleting(run, { ancestors: [], seenAt }), undefined);
});

test("the command line deletes a child only with its parent", async (t) => {
  const { project, housekeeping, ids, left } = await family(t);
  const { code, stderr } = await stepgate(project, "delete", ids[2]);
  assert.deepEqual([code, stderr.includes(`is a child run. Delete ${ids[0]} instead.`), await left()], [1, true, ids]);
  assert.deepEqual([await housekeeping.delete(ids[0]), await left()], [undefined, []]);
});

test("a child whose parent has gone can be deleted, and takes its own children", async (t) => {
  const { store, housekeeping, ids, left } = await family(t);
  await store.delete(ids[0]);
  assert.match((await housekeeping.delete(ids[2])).message, new RegExp(`Delete ${ids[1]} instead`));
  assert.deepEqual([await housekeeping.delete(ids[1]), await left()], [undefined, []]);
});

test("prune takes a child for itself only once its parent has gone", async (t) => {
  const { store, housekeeping, ids, left } = await family(t);
  const pruned = async (...args) => (await housekeeping.prune(...args)).runs.map(({ run_id }) => run_id);
  assert.deepEqual(await pruned(LATER, true), [ids[0]]);
  await store.delete(ids[0]);
  assert.deepEqual(await pruned("2000-01-01T00:00:00.000Z", false), []);
  assert.deepEqual([await pruned(LATER, false), await left()], [[ids[1]], []]);
});
