import assert from "node:assert/strict";
import { test } from "node:test";
import { runFlow } from "../../src/memory/flow.ts";
import { NO_SUCH_ID, onBothStores, SCOPE } from "./stores.js";

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

onBothStores((open) => {
  test("a validated memory is listed as a fact, and cannot be archived", async () => {
    const { store, call, query } = open();
    const [kept, dropped] = [await store("note kept"), await store("note dropped")];
    assert.deepEqual(await call("validate", { record: { ids: [kept.toUpperCase(), NO_SUCH_ID] } }), { validated: 1 });
    assert.deepEqual(await call("validate", { record: { ids: [kept] } }), { validated: 0 });
    assert.deepEqual(await call("archive", { record: { ids: [kept, dropped] } }), { archived: 1, skipped: 1 });
    assert.deepEqual(await query("note"), { facts: [{ id: kept, content: "note kept" }] });
  });

  test("superseding needs another memory of the palace, and is permanent", async () => {
    const { store, call, refusal } = open();
    const [old, fresh, foreign] = [await store("a"), await store("b"), await store("c", {}, { palace: "other" })];
    const by = (superseded_by) => ({ scope: {}, record: { ids: [old], superseded_by } });
    assert.match((await refusal("supersede", by(old))).message, /^MEM_SUPERSEDE_SELF_REFERENCE/);
    assert.match((await refusal("supersede", by(foreign))).message, /^MEM_SUPERSEDE_REFERENCE_NOT_FOUND/);
    assert.deepEqual(await call("supersede", by(fresh)), { superseded: 1 });
    assert.deepEqual(await call("supersede", by(fresh)), { superseded: 0 });
    assert.match((await refusal("archive", by(fresh))).message, /^MEM_SUPERSEDE_APPEND_ONLY/);
  });

  test("a change keeps to the scope that it is given", async () => {
    const { store, call } = open();
    const record = { ids: [await store("a"), await store("b", {}, { wing: "other" })] };
    assert.deepEqual(await call("maintain", { maintenance: { mode: "decay_scan" } }), { assessed_count: 1 });
    assert.deepEqual(await call("archive", { record, scope: { wing: "shop" } }), { archived: 1 });
    assert.deepEqual(await call("archive", { record, scope: {} }), { archived: 1, skipped: 1 });
  });

  test("a structured ingest that fails at its end leaves nothing behind", async () => {
    const { refusal, rows } = open();
    const entities = [{ name: "x", entity_type: "t", memory_indices: [1] }];
    const record = { format: "structured", memories: [{ content: "a" }], entities };
    assert.match((await refusal("ingest", { record })).message, /record\.entities\[0\]\.memory_indices holds 1/);
    for (const table of ["memories", "places", "audit"]) assert.deepEqual(await rows(`select id from ${table}`), []);
  });

  test("every change is audited with its actor", async () => {
    const { store, call, rows } = open({ WORKFLOWS_USER: "ci" });
    const id = await store("a", { source: "s" });
    await call("archive", { record: { ids: [id] } });
    await call("graph_upsert", { graph: { place_name: "x", place_type: "t" } });
    const trail = await rows("select * from audit order by seq");
    assert.deepEqual(
      trail.map(({ action }) => action),
      ["CREATED", "ARCHIVED", "PLACE_UPSERTED"],
    );
    const { subject_id, actor, method, metadata } = trail[1];
    assert.deepEqual([subject_id, actor, method], [id, "a7279d8a-90bb-5911-a08b-cc9f08c3a0fe", "OS_USER"]);
    assert.deepEqual(JSON.parse(metadata), { reason: "manual", user_name: "ci" });
  });

  for (const [failClosed, kept] of [
    ["true", []],
    ["false", ["note"]],
  ]) {
    test(`a failed audit write with AUDIT_FAIL_CLOSED=${failClosed} keeps ${kept.length} memories`, async () => {
      const { execute, refusal, find, logged } = open({ AUDIT_FAIL_CLOSED: failClosed });
      await execute("drop table audit");
      const error = await refusal("ingest", { record: { content: "note" } });
      assert.equal(error?.code, kept.length ? undefined : "MEM_INTERNAL_ERROR");
      assert.match(logged.at(-1), /audit/);
      assert.deepEqual(await find("note"), kept);
    });
  }

  test("a secret is masked before it is stored", async () => {
    const { store, find } = open({ WORKFLOW_SECRET_KEY: "hunter2hunter2" });
    await store("login hunter2hunter2");
    assert.deepEqual(await find("login"), ["login ***REDACTED***"]);
  });

  test("quarantine ends in the archive and a flag in reactivation, once the grace has passed", async () => {
    const { store, call, execute, find, rows } = open();
    await store("note flagged", { lifecycle_state: "FLAGGED" });
    await store("note held", { lifecycle_state: "QUARANTINED" });
    const maintain = (mode) => call("maintain", { maintenance: { mode } });
    assert.deepEqual(await maintain("expire_flags"), { status: "ok" });
    assert.deepEqual(await find("note"), []);
    await execute(`update memories set state_since = '${daysAgo(91)}'`);
    assert.deepEqual(await maintain("expire_flags"), { expired: 1 });
    await maintain("expire_quarantine");
    assert.deepEqual(await find("note"), ["note flagged"]);
    assert.deepEqual(await rows("select state_reason from memories where state = 'ARCHIVED'"), [
      { state_reason: "quarantine_expiry" },
    ]);
  });

  test("relevance falls with idleness and rises with use, and pruning only reports", async () => {
    const { store, call, execute, find, rows } = open();
    const [idle, used] = [await store("idle"), await store("used")];
    await store("trusted", { authority: "USER_VALIDATED" });
    await execute(`update memories set created_at = '${daysAgo(40)}'`);
    await store("young");
    await find("used");
    await call("maintain", { maintenance: { mode: "decay_scan" } });
    const scores = (await rows("select relevance from memories order by seq")).map(({ relevance }) =>
      relevance.toFixed(3),
    );
    assert.deepEqual(scores, ["0.050", "0.250", "0.500", "0.400"]);
    const report = await call("maintain", {
      maintenance: { mode: "prune_candidates" },
      response: { include_candidates: true },
    });
    assert.deepEqual([report.archivable_count, report.auto_archive_ids, report.needs_review_count], [1, [idle], 1]);
    assert.equal(report.candidates[0].memory_id, used);
    assert.deepEqual(await find("idle"), ["idle"]);
  });

  test("a flow pauses at a checkpoint, and replaying its ingest stores nothing twice", async () => {
    const { service, find } = open();
    const steps = { scope: SCOPE, ingest: { content: "note" }, maintain: { mode: "decay_scan" } };
    const { reply: paused } = await runFlow(service, "onboard", steps);
    assert.deepEqual(
      [paused.status, paused.remaining_operations, paused.last_operation],
      ["checkpoint", ["maintain"], "ingest"],
    );
    const { reply: done } = await runFlow(service, "sync", { checkpoint: paused.checkpoint });
    assert.deepEqual([done.status, done.completed_operations], ["completed", ["ingest", "maintain"]]);
    const { reply: again } = await runFlow(service, "sync", {
      checkpoint: { ...paused.checkpoint, next_index: 0, completed: [] },
    });
    assert.equal(again.result.id, paused.result.id);
    assert.deepEqual(await find("note"), ["note"]);
  });

  test("a failed step keeps the checkpoint where it was", async () => {
    const steps = { scope: SCOPE, ingest: { content: "a" }, archive: {}, max_operations: 5, response: { debug: true } };
    const { ok, reply } = await runFlow(open().service, "sync", steps);
    assert.deepEqual([ok, reply.failed_operation, reply.checkpoint.next_index], [false, "archive", 1]);
    assert.equal(reply.error.message, "MEM_OPERATION_FAILED: record.ids is required.");
  });
});
