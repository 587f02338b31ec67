import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { startOf } from "../../src/process/identity.ts";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/scratch.js";
import { cleanProject } from "./clean.js";

const HOLDER = fileURLToPath(new URL("holder.js", import.meta.url));

function startHolder(t, project, run, options) {
  const args = ["--import", "tsx", HOLDER, JSON.stringify({ project, options, run })];
  const holder = spawn(process.execPath, args, {
    stdio: "inherit",
    env: { ...process.env, TMPDIR: project.env.TMPDIR },
  });
  t.after(() => holder.kill("SIGKILL"));
  return holder;
}

const pidIn = (file) => eventually(() => Number(readFileSync(file, "utf8")) || false);

test("checks take turns in the order in which they came", async () => {
  const { inCheckout, tree } = cleanProject();
  const [id, log, waited] = [tree(), [], []];
  const use = (n) => async () => {
    log.push(n);
    await new Promise((resolve) => setTimeout(resolve, 30));
    log.push(n);
  };
  await Promise.all([0, 1, 2, 3].map((n) => inCheckout(use(n), { tree: id, onWait: () => waited.push(n) })));
  assert.deepEqual(log, [0, 0, 1, 1, 2, 2, 3, 3]);
  assert.deepEqual(waited, [1, 2, 3]);
});

test("as many run at once as are allowed, each in a folder of its own", async () => {
  const { inCheckout, tree } = cleanProject({ parallel: 2 });
  const [id, tops] = [tree(), []];
  const use = async ({ top }) => {
    tops.push(top);
    await eventually(() => tops.length >= 2);
  };
  await Promise.all([0, 1, 2, 3].map(() => inCheckout(use, { tree: id })));
  assert.deepEqual([new Set(tops.slice(0, 2)).size, new Set(tops).size], [2, 2]);
});

test("waiting ends on abort, and work that was done meanwhile is not done again", async () => {
  const { inCheckout } = cleanProject();
  const stop = new AbortController();
  await inCheckout(() =>
    assert.rejects(
      inCheckout(assert.fail, { signal: stop.signal, onWait: () => stop.abort(new Error("Enough")) }),
      /Enough/,
    ),
  );
  assert.equal(await inCheckout(assert.fail, { tree: "no tree", instead: async () => "known" }), "known");
});

test("a holder that is killed frees its turn, and its commands end, whatever its TMPDIR", async (t) => {
  const { project, check } = cleanProject();
  const file = join(scratchFolder(), "pid");
  const elsewhere = { ...project, env: { ...project.env, TMPDIR: scratchFolder() } };
  const holder = startHolder(t, elsewhere, `echo $$ > ${file}; exec sleep 60`);
  const pid = await pidIn(file);
  assert.equal(await check("cat src/a.js", { onWait: () => holder.kill("SIGKILL") }), "a");
  assert.equal(startOf(pid), undefined);
});

test("a set-up that was cut short is not trusted", async (t) => {
  const file = join(scratchFolder(), "pid");
  const setup = `mkdir dist; if [ ! -e ${file} ]; then touch dist/half; echo $$ > ${file}; sleep 60; fi; touch dist/whole`;
  const { project, check } = cleanProject({ setup });
  const holder = startHolder(t, project, ":", { setup });
  await pidIn(file);
  holder.kill("SIGKILL");
  await once(holder, "exit");
  assert.equal(await check("ls dist"), "whole");
});

test("a daemon does not outlive its check, even with no sandbox", { skip: process.platform !== "linux" }, async () => {
  const pid = Number(await cleanProject().check("setsid sleep 60 >/dev/null 2>&1 & echo $!"));
  assert.ok(await eventually(() => startOf(pid) === undefined));
});
