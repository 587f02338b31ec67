// test/fixtures/format-1 holds what a release stored and offered. It is never edited: every later release must honour it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { projectWith, startAutomation } from "../support/automation.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const FOLDER = "test/fixtures/format-1";
const frozen = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const EXPECTED = JSON.parse(frozen("expected.json"));

/** Later releases may add keys, but not change or drop one. */
function assertHolds(actual, promised, path) {
  if (typeof promised !== "object" || promised === null) return assert.equal(actual, promised, path);
  if (Array.isArray(promised)) assert.equal(actual?.length, promised.length, path);
  for (const [key, value] of Object.entries(promised)) assertHolds(actual?.[key], value, `${path}.${key}`);
}

async function assertAllOpen(project) {
  for (const [name, promised] of Object.entries(EXPECTED)) {
    assertHolds(JSON.parse((await stepgate(project, "show", promised.run_id, "--json")).stdout), promised, name);
  }
}

/** With `folder`, the runs are moved there, so that their commands can run. */
function storeRuns(project, folder = "/project") {
  const files = readdirSync(`${FOLDER}/runs`).map((name) => [
    name,
    frozen(`runs/${name}`).replaceAll('"/project"', JSON.stringify(folder)),
  ]);
  writeFiles(project.runsDir, Object.fromEntries(files));
}

test("stored runs of every kind open whole, and their histories are left as they were", async () => {
  const project = projectWith();
  storeRuns(project);
  await assertAllOpen(project);
  for (const { run_id } of Object.values(EXPECTED)) {
    assert.equal(readFileSync(`${project.runsDir}/${run_id}.jsonl`, "utf8"), frozen(`runs/${run_id}.jsonl`));
  }
});

test("an export imports whole", async () => {
  const project = projectWith();
  writeFiles(project.cwd, { "runs.jsonl": frozen("export.jsonl") });
  assert.equal((await stepgate(project, "import", "runs.jsonl")).code, 0);
  await assertAllOpen(project);
});

test("unfinished stored runs can be carried to their ends", async (t) => {
  const project = projectWith();
  storeRuns(project, project.cwd);
  const server = await startAutomation(t, project);
  const { steps, gated, paused, killed } = EXPECTED;

  for (const step of ["build", "review"]) await server.report(steps, step);
  assert.equal((await server.report(steps, "wrap-up")).status, "completed");
  assert.deepEqual((await server.resume({ job_id: paused.run_id }, "two")).outputs.all, ["3", "one+two"]);
  assert.deepEqual((await server.jobWhen({ job_id: killed.run_id }, "completed")).outputs, { first: "kept" });

  await stepgate(project, "approve", gated.run_id, "ship");
  while ((await server.status(gated, { wait_seconds: 5 })).status === "running");
  assert.equal((await server.status(gated, { step_id: "announce" })).output.stdout, "shipped\n");
});

test("trust that a person gave still holds", async (t) => {
  const server = await startAutomation(t);
  const { home, cwd } = server.project;
  for (const [file, digest] of Object.entries(JSON.parse(frozen("trust-digests.json")))) {
    const record = createHash("sha256").update(`${cwd}\n${digest}`).digest("hex");
    writeFiles(home, { [`.workflows/trust/${record}.json`]: "{}" });
    const inputs = file === "gated.yaml" ? { ticket: "B-2" } : {};
    assert.equal((await server.start(frozen(file), { inputs })).status, "running", file);
  }
});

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

test("every tool keeps its name, its annotations and the arguments that it took", async (t) => {
  const { tools } = await (await startAutomation(t)).client.listTools();
  for (const [name, { inputSchema, annotations }] of Object.entries(JSON.parse(frozen("tools.json")))) {
    const tool = tools.find((each) => each.name === name);
    assertAccepts(tool?.inputSchema, inputSchema, name);
    assertHolds(tool.annotations, annotations, name);
  }
});
