import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { blocksDocument, prompt, shell, startAutomation } from "../support/automation.js";

test("the log of a paused run leaves the workflow's own files alone", async (t) => {
  const server = await startAutomation(t);
  const blocks = [
    shell("write", "printf mine > {{ tmp | quote }}/debug.json"),
    prompt("wait", "Go on?"),
    shell("read", "cat {{ tmp | quote }}/*", { depends_on: ["wait"] }),
  ];
  const workflow_yaml = blocksDocument(blocks, { outputs: { seen: "{{ blocks.read.stdout }}" } });
  const paused = await server.call("execute_inline_workflow", { workflow_yaml, debug: true });
  assert.equal(JSON.parse(readFileSync(paused.logfile, "utf8")).status, "paused");
  assert.deepEqual((await server.resume(paused, "yes")).outputs, { seen: "mine" });
});
