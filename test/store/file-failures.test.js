import assert from "node:assert/strict";
import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { connectStdio } from "../../bench/rpc.js";
import { FileStore } from "../../src/store/files/file-store.ts";
import { StorageError } from "../../src/store/storage-error.ts";
import { scratchProject } from "../support/scratch.js";
import { activeIds, dist, startServer } from "../support/server.js";
import { creation, noted, noteOf, quiet } from "./runs.js";

const posix = { skip: process.platform === "win32" };
const yaml = JSON.stringify({ name: "two", steps: ["a", "b"].map((id) => ({ id, instruction: id })) });

test("on a full disk a report is refused, and counts once when there is room again", posix, async (t) => {
  const project = scratchProject({ env: { WORKFLOWS_LOG_LEVEL: "ERROR" } });
  const withSmallFiles = ["sh", "-c", 'ulimit -f 32 && exec "$0" "$@"', process.execPath];
  const cramped = await connectStdio(dist("server.js"), project, withSmallFiles);
  t.after(() => cramped.close());
  const run = await cramped.call("start_workflow", { yaml });
  const report = { run_id: run.run_id, step_id: "a", output: "x".repeat(100_000) };
  // The first is written in part, and the second not at all.
  for (const _ of [1, 2])
    assert.equal((await cramped.call("report_step_result", report)).refused.code, "storage_error");
  const tooLarge = await cramped.call("start_workflow", {
    yaml: yaml.replace('"instruction":"', `$&${"x".repeat(40_000)}`),
  });
  assert.equal(tooLarge.refused.code, "storage_error");
  assert.equal(readdirSync(project.runsDir).filter((name) => name.startsWith("run_")).length, 2);

  const roomy = await startServer(t, project);
  assert.deepEqual(activeIds(await roomy.status(run)), ["a"]);
  assert.deepEqual(activeIds(await roomy.call("report_step_result", report)), ["b"]);
});

test("a read-only folder refuses every write, and still answers reads", posix, async () => {
  const { home, runsDir } = scratchProject();
  const store = new FileStore(runsDir, quiet);
  const run = await store.create(creation());
  for (const name of readdirSync(runsDir)) chmodSync(join(runsDir, name), 0o444);
  for (const folder of [home, dirname(home)]) chmodSync(folder, 0o755);
  chmodSync(runsDir, 0o555);
  // Modes do not hold root back.
  const isRoot = process.getuid() === 0;
  if (isRoot) process.seteuid(65534);
  try {
    await assert.rejects(store.append(run, noted("a")), StorageError);
    await assert.rejects(store.create(creation()), StorageError);
    await assert.rejects(store.delete(run.id), StorageError);
    assert.equal((await store.load(run.id)).revision, 1);
  } finally {
    if (isRoot) process.seteuid(0);
    chmodSync(runsDir, 0o700);
  }
  for (const name of readdirSync(runsDir)) chmodSync(join(runsDir, name), 0o600);
  assert.equal(noteOf(await store.append(run, noted("a"))), "a");
  await store.close();
});

test("a file where the runs folder should be is a storage error that names it", async (t) => {
  const project = scratchProject();
  writeFileSync(project.runsDir, "");
  const { refused } = await (await startServer(t, project)).start(yaml);
  assert.equal(refused.code, "storage_error");
  assert.ok(refused.message.includes(project.runsDir));
});
