import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Ajv } from "ajv";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";
import { writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";

const GREET = blocksDocument([shell("a", "true"), shell("b", "true", { depends_on: ["a"] })], {
  name: "greet",
  tags: ["one", "two"],
  inputs: { who: { type: "str", description: "Whom", default: "you" } },
  outputs: { said: { value: "hi" } },
});
const BY_HAND = { name: "by-hand", tags: ["one"], steps: [{ id: "a" }, { id: "b" }] };

test("the discovery tools", async (t) => {
  const { call, callTool, project } = await startAutomation(t, projectWith([GREET, JSON.stringify(BY_HAND)]));

  await t.test("list both kinds by tag, as a bare array", async () => {
    assert.equal((await callTool("list_workflows", { tags: ["one"] })).content[0].text, '["by-hand","greet"]');
    assert.deepEqual(await call("list_workflows", { tags: ["one", "two"] }), { workflows: ["greet"] });
    const markdown = await callTool("list_workflows", { format: "markdown" });
    assert.match(markdown.content[0].text, /\*\*by-hand\*\* \(start_workflow\)/);
    assert.equal(markdown.structuredContent, undefined);
  });

  await t.test("describe a workflow, with its defaults", async () => {
    assert.deepEqual(await call("get_workflow_info", { workflow: "greet" }), {
      name: "greet",
      description: "A test",
      version: "1.0",
      total_blocks: 2,
      blocks: [
        { id: "a", type: "Shell", depends_on: [] },
        { id: "b", type: "Shell", depends_on: ["a"] },
      ],
      tags: ["one", "two"],
      inputs: { who: { type: "str", description: "Whom", default: "you", required: false } },
      outputs: { said: { value: "hi", type: "str", description: null } },
    });
    assert.equal((await call("get_workflow_info", { workflow: "by-hand" })).start_with, "start_workflow");
    assert.match(
      (await callTool("get_workflow_info", { workflow: "greet", format: "markdown" })).content[0].text,
      /\*\*who\*\* \(str, default "you"\)/,
    );
  });

  await t.test("name what there is when asked for something else", async () => {
    for (const tool of ["get_workflow_info", "execute_workflow"]) {
      const { error, available_workflows } = await call(tool, { workflow: "gret" });
      assert.match(error, /not found\. Did you mean "greet"/);
      assert.ok(available_workflows.includes("greet"));
    }
  });

  await t.test("give a schema that accepts both kinds and refuses a misspelt key", async () => {
    const validate = new Ajv({ allowUnionTypes: true }).compile(await call("get_workflow_schema"));
    const misspelt = JSON.parse(blocksDocument([shell("a", "true", { foreach: [] })]));
    assert.deepEqual(
      [JSON.parse(GREET), BY_HAND, misspelt].map((document) => validate(document)),
      [true, true, false],
    );
  });

  await t.test("validate without running, counting an unknown type as an error", async () => {
    const validate = (yaml_content) => call("validate_workflow_yaml", { yaml_content });
    assert.deepEqual(await validate(GREET), { valid: true, errors: [], warnings: [], block_types_used: ["Shell"] });
    assert.match(
      (await validate(blocksDocument([{ id: "a", type: "Shel" }]))).errors[0],
      /^line 1, column \d+: Unknown block type/,
    );
    assert.match((await validate("name: x\nsteps: [{id: a, verfy: x}]")).errors[0], /line 2.*"verify"/);
    assert.equal((await validate("")).valid, false);
  });

  await t.test("forget a deleted file, and name a broken one with its line", async () => {
    const { total } = await call("reload_workflows");
    rmSync(join(project.cwd, ".workflows/0.yaml"));
    writeFiles(project.cwd, { ".workflows/deep/oops.yml": "name: broken\ndescription: x\nblocks: 5\n" });
    const reloaded = await call("reload_workflows");
    assert.equal(reloaded.total, total - 1);
    assert.match(reloaded.message, /oops\.yml does not load: line 3/);
    assert.match((await call("execute_workflow", { workflow: "broken" })).error, /oops\.yml does not load:\nline 3/);
  });

  await t.test("flag only invalid arguments as errors", async () => {
    assert.equal((await callTool("list_jobs", { limit: 0 })).isError, true);
    const { isError, structuredContent } = await callTool("execute_inline_workflow", { workflow_yaml: "blocks: [" });
    assert.deepEqual([isError, structuredContent.status], [undefined, "failure"]);
  });
});

test("WORKFLOWS_TOOLS selects the tool sets, and the tools that run commands are marked destructive", async (t) => {
  const { client } = await startServer(t, projectWith(), { WORKFLOWS_TOOLS: "automation" });
  const { tools } = await client.listTools();
  assert.equal(tools.length, 12);
  const destructive = tools.filter(({ annotations }) => annotations.destructiveHint).map(({ name }) => name);
  assert.deepEqual(destructive, ["execute_workflow", "execute_inline_workflow", "resume_workflow"]);
});
