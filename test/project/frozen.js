// Each folder of test/fixtures holds what a release stored and offered. None is ever edited: every later release must
// honour it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { projectWith, startAutomation } from "../support/automation.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

/** Defines the tests that every release's folder must pass, and gives ways to read it. */
export function testFrozen(folder) {
  const frozen = (name) => readFileSync(`${folder}/${name}`, "utf8");
  const expected = JSON.parse(frozen("expected.json"));

  /** `move` changes the paths in the runs, so that their commands can run. */
  function storeRuns(project, move = (text) => text) {
    const files = readdirSync(`${folder}/runs`).map((name) => [name, move(frozen(`runs/${name}`))]);
    writeFiles(project.runsDir, Object.fromEntries(files));
  }

  function storeGrants({ cwd, home }) {
    for (const [digest, grant] of Object.entries(JSON.parse(frozen("trust.json")))) {
      const record = createHash("sha256").update(`${cwd}/.git\n${digest}`).digest("hex");
      writeFiles(home, { [`.workflows/trust/${record}.json`]: JSON.stringify(grant) });
    }
  }

  async function assertAllOpen(project) {
    for (const [name, promised] of Object.entries(expected)) {
      assertHolds(JSON.parse((await stepgate(project, "show", promised.run_id, "--json")).stdout), promised, name);
    }
  }

  test("stored runs of every kind open whole, and their histories are left as they were", async () => {
    const project = projectWith();
    storeRuns(project);
    await assertAllOpen(project);
    for (const { run_id } of Object.values(expected)) {
      assert.equal(readFileSync(`${project.runsDir}/${run_id}.jsonl`, "utf8"), frozen(`runs/${run_id}.jsonl`));
    }
  });

  test("an export imports whole", async () => {
    const project = projectWith();
    writeFiles(project.cwd, { "runs.jsonl": frozen("export.jsonl") });
    assert.equal((await stepgate(project, "import", "runs.jsonl")).code, 0);
    await assertAllOpen(project);
  });

  test("every tool keeps its name, its annotations and the arguments that it took", async (t) => {
    const { tools } = await (await startAutomation(t)).client.listTools();
    for (const [name, { inputSchema, annotations }] of Object.entries(JSON.parse(frozen("tools.json")))) {
      const tool = tools.find((each) => each.name === name);
      assertAccepts(tool?.inputSchema, inputSchema, name);
      assertHolds(tool.annotations, annotations, name);
    }
  });

  return { frozen, expected, storeRuns, storeGrants };
}

/** Later releases may add keys, but not change or drop one. */
function assertHolds(actual, promised, path) {
  if (typeof promised !== "object" || promised === null) return assert.equal(actual, promised, path);
  if (Array.isArray(promised)) assert.equal(actual?.length, promised.length, path);
  for (const [key, value] of Object.entries(promised)) assertHolds(actual?.[key], value, `${path}.${key}`);
}

/** Whatever the frozen schema accepted, the current one must accept too. */
function assertAccepts(now, then, path) {
  assert.ok(now, `${path} has gone`);
  const within = (old, current) =>
    current === undefined || (old !== undefined && [old].flat().every((item) => [current].flat().includes(item)));
  for (const key of ["type", "enum", "pattern"])
    assert.ok(within(then[key], now[key]), `${path} has a narrower ${key}`);
  for (const key of ["minimum", "minLength", "minItems"])
    assert.ok((now[key] ?? -Infinity) <= (then[key] ?? -Infinity), `${path} has a higher ${key}`);
  for (const key of ["maximum", "maxLength", "maxItems"])
    assert.ok((now[key] ?? Infinity) >= (then[key] ?? Infinity), `${path} has a lower ${key}`);
  assert.ok(within(now.required ?? [], then.required ?? []), `${path} requires more`);
  if ("default" in then) assert.deepEqual(now.default, then.default, `${path} has another default`);
  for (const [name, schema] of Object.entries(then.properties ?? {}))
    assertAccepts(now.properties?.[name], schema, `${path}.${name}`);
  if (then.items) assertAccepts(now.items, then.items, `${path}[]`);
}
