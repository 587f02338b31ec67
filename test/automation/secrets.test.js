import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { blocksDocument, child, projectWith, prompt, shell, startAutomation } from "../support/automation.js";
import { mockServer } from "../support/mock-server.js";

const SECRET = 'pass"word-é-0123456789';
const ENV = { WORKFLOW_SECRET_KEY: SECRET, WORKFLOWS_LOG_LEVEL: "DEBUG" };
const MASK = "***REDACTED***";
const withKey = (id, command, key = "{{secrets.key}}", more = {}) => ({
  id,
  type: "Shell",
  inputs: { command, env: { KEY: key } },
  ...more,
});

function assertNowhere(server, ...replies) {
  const files = readdirSync(server.project.runsDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8"));
  assert.ok(stored.length > 0);
  for (const text of [...stored, server.log(), JSON.stringify(replies)]) assert.doesNotMatch(text, /0123456789/);
}

test("a command gets the real secret, and nothing that is returned, stored or logged has it", async (t) => {
  const server = await startAutomation(t, projectWith([], ENV));
  const blocks = [
    withKey("real", 'printf %s "$KEY" > real'),
    withKey("split", 'printf %s "$KEY" | head -c 6; sleep 0.4; printf %s "$KEY" | tail -c +7; sleep 0.4'),
    withKey("escaped", 'printf %s "$KEY"', "{{ {'k': secrets.key} | tojson }}"),
    withKey("fails", 'echo "$KEY" >&2; exit 1'),
    withKey("looped", 'printf %s "$KEY" > looped', "{{each.value}}", { for_each: ["{{secrets.key}}"] }),
    shell("later", "printf %s {{ blocks.split.stdout | quote }} > later", { depends_on: ["split"] }),
  ];
  const outputs = {
    all: "{{ [secrets.key, blocks.split.stdout, blocks.escaped.stdout, blocks.real.inputs.env.KEY, secrets.unset] }}",
  };
  const result = await server.call("execute_inline_workflow", {
    workflow_yaml: blocksDocument(blocks, { outputs }),
    debug: true,
  });

  assert.deepEqual(result.outputs.all, [MASK, MASK, `{"k": "${MASK}"}`, MASK, ""]);
  assert.deepEqual(["real", "looped", "later"].map(server.project.read), [SECRET, SECRET, MASK]);
  assertNowhere(server, result, await server.status({ run_id: result.job_id }));
});

test("a secret in a command or in SQL arrives whole, and is masked in the stored command and in errors", async (t) => {
  const secret = "it's \\ $(x) 0123456789";
  const server = await startAutomation(t, projectWith([], { WORKFLOW_SECRET_KEY: secret }));
  const query = { engine: "sqlite", path: ":memory:", sql: "SELECT 1 AS a '{{secrets.key}}'" };
  const blocks = [shell("real", "printf %s '{{secrets.key}}' > real"), { id: "bad", type: "Sql", inputs: query }];
  const outputs = { shown: "{{ [blocks.real.inputs.command, blocks.bad.metadata.message] }}" };
  const result = await server.run(blocks, { outputs });

  assert.equal(server.project.read("real"), secret);
  assert.deepEqual(result.outputs.shown, [`printf %s '${MASK}' > real`, `near "'${MASK}'": syntax error`]);
  assertNowhere(server, result);
});

test("a secret handed to a child is stored by name, and works again after a restart", async (t) => {
  const inner = blocksDocument(
    [
      prompt("wait", "Use {{inputs.key}}?"),
      withKey("use", 'printf %s "$KEY" > used', "{{inputs.key}}", { depends_on: ["wait"] }),
    ],
    {
      name: "inner",
      inputs: { key: { type: "str", description: "x" } },
    },
  );
  const first = await startAutomation(t, projectWith([inner], ENV));
  const paused = await first.run([child("call", "inner", { key: "Bearer {{secrets.key}}" })]);
  await first.kill();
  const second = await startAutomation(t, first.project);
  const result = await second.resume(paused, SECRET);
  assert.equal(first.project.read("used"), `Bearer ${SECRET}`);
  assertNowhere(second, paused, result);
});

test("commands inherit the secret variables only when a setting says so", async (t) => {
  for (const [setting, inherited] of [
    ["false", ""],
    ["true", SECRET],
  ]) {
    const server = await startAutomation(t, projectWith([], { ...ENV, WORKFLOWS_INHERIT_SECRETS: setting }));
    await server.run([shell("a", 'printf %s "$WORKFLOW_SECRET_KEY" > inherited')]);
    assert.equal(server.project.read("inherited"), inherited);
  }
});

test("an error that cuts a value short shows no part of a long secret", async (t) => {
  const server = await startAutomation(t, projectWith([], { WORKFLOW_SECRET_KEY: "0123456789x".repeat(30) }));
  const result = await server.run([
    { id: "typed", type: "CreateFile", inputs: { path: "a", content: ["key: {{secrets.key}}"] } },
    { id: "address", type: "HttpCall", inputs: { url: "example.test/?key={{secrets.key}}" } },
    child("call", "any", "{'key': '{{secrets.key}}'}"),
  ]);
  assert.equal(result.failed_blocks.length, 3);
  assert.equal(result.failed_blocks[0].message, 'Invalid inputs: content must be text, not ["key: ….');
  assertNowhere(server, result);
});

test("a secret is masked before an output is trimmed or read as a number", async (t) => {
  const env = { WORKFLOW_SECRET_KEY: "BEGIN\n0123456789\nEND\n", WORKFLOW_SECRET_PIN: "90123456789" };
  const server = await startAutomation(t, projectWith([], env));
  const write = withKey("write", 'printf %s "$KEY" > key', undefined, {
    outputs: { key: { type: "str", path: "key" } },
  });
  const outputs = {
    text: { value: "{{secrets.key}}", type: "str" },
    number: { value: "{{secrets.pin}}", type: "num" },
    file: "{{blocks.write.key}}",
  };
  const result = await server.run([write], { outputs });
  assert.deepEqual(result.outputs, { text: MASK, number: MASK, file: MASK });
  assertNowhere(server, result);
});

test("a secret typed anywhere in a document is stored by name, and still works", async (t) => {
  const typed = "typed-0123456789";
  const server = await startAutomation(t, projectWith([], { WORKFLOW_SECRET_KEY: typed }));
  const blocks = [
    shell("runs", `echo 7 > ${typed}.txt`, {
      condition: `{{ secrets.key == '${typed}' }}`,
      outputs: { read: { type: "num", path: `${typed}.txt` } },
    }),
    shell("skipped", "true", { condition: `{{ secrets.key != '${typed}' }}` }),
    shell("looped", "printf %s {{ each.value | length }}", { for_each: [typed] }),
  ];
  const outputs = {
    all: `{{ [blocks.runs.read, blocks.skipped.skipped, blocks.looped['0'].stdout, '${typed}' | length, '${typed}'] }}`,
  };
  const result = await server.run(blocks, { outputs });
  assert.deepEqual(result.outputs.all, [7, true, "16", 16, MASK]);

  const steps = [{ id: "a", instruction: "Use {{inputs.key}}", output_schema: { not: { const: typed } } }];
  const run = await server.start({ name: "steps", inputs: { key: { default: typed } }, steps });
  assert.equal((await server.report(run, "a", { output: typed })).refused.code, "invalid_output");
  assertNowhere(server, result, run);
});

test("a URL reads a secret from the server's environment if its author says so, and not if a caller does", async (t) => {
  const { url, requests } = await mockServer(t, () => ({}));
  const server = await startAutomation(t, projectWith([], { WORKFLOW_SECRET_KEY: "0123456789" }));
  const q = `\${WORKFLOW_SECRET_KEY}`;
  const get = (id, query, more) => ({ id, type: "HttpCall", inputs: { url: `${url}/?q=${query}` }, ...more });
  const blocks = [get("author", q), get("caller", "{{ inputs.q }}", { depends_on: ["author"] })];
  const workflow_yaml = blocksDocument(blocks, { inputs: { q: { type: "str", description: "A query." } } });
  await server.call("execute_inline_workflow", { workflow_yaml, inputs: { q } });
  assert.deepEqual(
    requests.map((request) => request.url),
    ["/?q=0123456789", `/?q=${q}`],
  );
});
