import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import { FileStore } from "../../src/store/files/file-store.ts";
import { eventually } from "../support/eventually.js";
import { scratchProject } from "../support/scratch.js";
import { creation, noted, quiet } from "./runs.js";

test("without fs.watch a store says so once, reads no run while idle, and still hears of changes", async (t) => {
  const { runsDir } = scratchProject();
  const other = new FileStore(runsDir, quiet);
  const run = await other.create(creation());
  const past = new Date(Date.now() - 60_000);
  fs.utimesSync(runsDir, past, past);
  const watch = t.mock.method(fs, "watch", () => {
    throw Object.assign(new Error("ENOSPC: no watches are left"), { code: "ENOSPC" });
  });
  const stat = t.mock.method(fs, "statSync");
  syncBuiltinESMExports();

  const [warnings, heard] = [[], []];
  const store = new FileStore(runsDir, { ...quiet, warn: (message) => warnings.push(message) });
  t.after(() => Promise.all([store.close(), other.close()]));
  store.watch((id) => heard.push(id));
  const list = () => store.list({}, { limit: 10 });
  const afterPolls = (count, from = watch.mock.callCount()) => eventually(() => watch.mock.callCount() >= from + count);
  await list();
  await afterPolls(2);
  stat.mock.resetCalls();
  await afterPolls(2);
  assert.equal((await list()).total, 1);
  assert.deepEqual([...new Set(stat.mock.calls.map((call) => call.arguments[0]))], [runsDir]);

  heard.length = 0;
  await other.append(run, noted("a"));
  await eventually(() => heard.includes(run.id));
  await other.create(creation());
  assert.equal((await list()).total, 2);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /Could not watch.*ENOSPC/);
});
