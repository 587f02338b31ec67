import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LimitExceeded } from "../../src/workflow/limits.ts";
import { loadWorkflow, loadWorkflowFile } from "../../src/workflow/load.ts";
import { scratchFolder } from "../support/scratch.js";

const MIB = 1024 * 1024;
const load = (text) => loadWorkflow(text, ["Shell"]);
const planOf = async (text) => JSON.parse(JSON.stringify((await load(text)).plan));
/** A document whose only step has these lines, from line 4 and column 5. */
const withKeys = (keys) => `name: x\nsteps:\n  - id: a\n    ${keys}\n`;
const stepWith = async (keys) => (await planOf(withKeys(keys))).steps[0];

async function problemsOf(text) {
  const error = await load(text).catch((thrown) => thrown);
  return error.problems.map(({ line, column, message }) => `${line}:${column} ${message}`);
}

const CLEAN = `name: feature
steps:
  - id: plan
    instruction: |
      Think.
      Then write.
  - id: build
    max_attempts: 2
    approval: true
`;
const CLEAN_PLAN = {
  kind: "steps",
  name: "feature",
  jumps: "any",
  steps: [
    { id: "plan", stage: 0, maxAttempts: 1, instruction: "Think.\nThen write.\n" },
    { id: "build", stage: 1, maxAttempts: 2, approval: true },
  ],
};
const AS_JSON = {
  name: "feature",
  steps: [
    { id: "plan", instruction: "Think.\nThen write.\n" },
    { id: "build", max_attempts: 2, approval: true },
  ],
};

for (const [way, text] of Object.entries({
  "as it is": CLEAN,
  "with a BOM": `\uFEFF${CLEAN}`,
  "with CRLF": CLEAN.replaceAll("\n", "\r\n"),
  "with no last newline": CLEAN.trimEnd(),
  "with comments": `# ours\n${CLEAN.replace("id: build", "id: build # later")}`,
  "between --- lines": `---\n${CLEAN}---\n`,
  "indented as a whole": CLEAN.replace(/^(?=.)/gm, "    "),
  "with a quoted number and a Yes": CLEAN.replace("2", '"2"').replace("true", "Yes"),
  "with optional keys left empty": `${CLEAN}    uses:\n    group:\n    args:\ninputs:\ntags:\n`,
  "with x- keys, a version, an author and tags": `${CLEAN}    x-owner: me\nversion: 1.0\nauthor: me\ntags: [a]\n`,
  "with an anchor and a merge key": `x-two: &two {max_attempts: 2}\n${CLEAN.replace("max_attempts: 2", "<<: *two")}`,
  "as JSON": JSON.stringify(AS_JSON),
  "as JSON with tabs": JSON.stringify(AS_JSON, null, "\t"),
})) {
  test(`a file saved ${way} gives the same plan`, async () => {
    const { plan } = await loadWorkflowFile(join(scratchFolder({ "w.yaml": text }), "w.yaml"), []);
    assert.deepEqual(JSON.parse(JSON.stringify(plan)), CLEAN_PLAN);
  });
}

test("numbers, dates and any script stay as typed where text is meant", async () => {
  const { name, steps } = await planOf(
    "name: 2026-01-02\nsteps: [{id: 1, args: 1.10}, {id: 設計, args: no}, {id: 007}]",
  );
  assert.equal(name, "2026-01-02");
  assert.deepEqual(
    steps.flatMap(({ id, args }) => [id, args]),
    ["1", "1.10", "設計", "no", "007", undefined],
  );
});

test("consecutive steps of a group are one stage, and a name that comes back is a new one", async () => {
  const { steps } = await planOf("name: x\nsteps: [{id: a, group: g}, {id: b, group: g}, {id: c}, {id: d, group: g}]");
  assert.deepEqual(
    steps.map(({ stage }) => stage),
    [0, 0, 1, 2],
  );
});

test("a check brings three attempts and ten minutes, and a skill makes a step interactive", async () => {
  const checked = await stepWith("verify: true");
  assert.deepEqual([checked.maxAttempts, checked.verify], [3, { commands: ["true"], timeoutSeconds: 600 }]);
  assert.equal((await stepWith("protect: test/**")).maxAttempts, 3);
  assert.equal((await stepWith("skill: plan")).interactive, true);
  assert.equal((await stepWith("skill: plan\n    interactive: false")).interactive, false);
});

test("an output schema keeps its numbers and booleans", async () => {
  const { outputSchema } = await stepWith("output_schema: {maxProperties: 2, additionalProperties: false}");
  assert.deepEqual(outputSchema, { maxProperties: 2, additionalProperties: false });
});

for (const [keys, expected] of [
  ["verfy: npm test", /^4:5 Unknown key "verfy".*Did you mean "verify"/],
  ["max_attempts: 0", /^4:5 .*max_attempts must be >= 1/],
  ["max_attempts: many", /^4:5 .*must be a whole number, not "many"/],
  ["approval: maybe", /^4:5 .*must be true or false/],
  ["verify_timeout: 0", /^4:5 .*verify_timeout must be > 0/],
  ["verify: ! npm test", /^4:13 A value that starts with ! must be put in quotes/],
  ["verify: [npm ci, ! npm test]", /^4:22 A value that starts with ! must be put in quotes/],
  ["verify: [ -f done ]", /^4:5 A value that starts with \[ must be put in quotes/],
  ["protect: **/*.test.js", /^4:\d+ .*starts with \* must be put in quotes/],
  ["protect: [*.test.js]", /^4:\d+ .*starts with \* must be put in quotes/],
  ["instruction: `npm test` it", /^4:18 .*starts with ` must be put in quotes/],
  ["instruction: {{inputs.x}}", /^4:18 .*starts with \{\{ must be put in quotes/],
  ["instruction: {{inputs.x}} first", /^4:\d+ .*starts with \{\{ must be put in quotes/],
  ["instruction: Note: this", /^4:22 .*contains ": " must be put in quotes/],
  ["id: b", /^4:5 .*"id" is given twice/],
  ["\tskill: x", /^4:5 .*tab characters/],
  ["skill:\u00a0plan", /^4:11 This is a no-break space/m],
  ["next: [a, z]", /^4:15 next names "z", which is no step or group/],
  ["uses: [a]", /^4:12 uses names "a", which is not an earlier step/],
  ["recheck: src/**", /^4:5 recheck needs a verify/],
  ["output_schema: {type: objet}", /^4:5 output_schema: Not a valid JSON Schema/],
  ["type: Shel", /^4:5 Unknown block type "Shel"\. Did you mean "Shell"/],
  ["rerun: false", /^4:5 rerun is for a step with a type/],
]) {
  test(`${JSON.stringify(keys)} is an error with its place and cause`, async () => {
    assert.match((await problemsOf(withKeys(keys))).join("\n"), expected);
  });
}

for (const [text, expected] of [
  ["# nothing\n", /^1:1 The document is empty/],
  ["name: x", /^1:1 steps is required/],
  ["name: x\nsteps: []", /^2:1 steps must not be empty/],
  ["name: x\nsteps:\n  - plan", /^3:5 steps\[0\] must be a map/],
  [`${CLEAN}---\n${CLEAN}`, /one workflow/],
  [`\`\`\`yaml\n${CLEAN}\`\`\``, /^1:1 .*Markdown fence/],
  [`${CLEAN}jumps: Back`, /^10:1 jumps must be "any", "back" or "none"/],
  [`${CLEAN}inputs: {n: {type: num, default: few}}`, /^10:25 The default of "n" is not of its type/],
  [`${CLEAN}inputs: {a-b: , a_b: }`, /would both reach commands as INPUT_A_B/],
]) {
  test(`a document is refused with ${expected}`, async () => assert.match((await problemsOf(text))[0], expected));
}

test("errors come all at once and in order, at the same places under a BOM and CRLF", async () => {
  const text = "nmae: x\nsteps:\n  - id: a\n    aproval: true\n  - id: a\n    next: [b]\n";
  const problems = await problemsOf(text);
  assert.deepEqual(
    problems.map((problem) => problem.split(" ")[0]),
    ["1:1", "1:1", "4:5", "5:5", "6:12"],
  );
  assert.deepEqual(await problemsOf(`\uFEFF${text.replaceAll("\n", "\r\n")}`), problems);
});

test("an undeclared input and a template in a command are warned of", async () => {
  const { warnings } = await load(withKeys('instruction: "{{inputs.x}}"\n    verify: "echo {{inputs.x}}"'));
  assert.deepEqual(
    warnings.map(({ line, message }) => [line, /stays as typed|not a template/.exec(message)[0]]),
    [
      [4, "stays as typed"],
      [5, "not a template"],
    ],
  );
});

test("a file that cannot be read is named, with the cause", async () => {
  const folder = scratchFolder({ "wide.yaml": Buffer.from(`\uFEFF${CLEAN}`, "utf16le") });
  await assert.rejects(loadWorkflowFile(join(folder, "wide.yaml"), []), /wide\.yaml.*Save it as UTF-8/);
  await assert.rejects(loadWorkflowFile(join(folder, "gone.yaml"), []), /no such file/);
  await assert.rejects(loadWorkflowFile(folder, []), /not a file/);
});

test("a schema that any text would fit is warned of", async () => {
  const { warnings } = await load(withKeys("output_schema: {required: [verdict]}"));
  assert.match(warnings[0].message, /Without type: object/);
});

for (const page of ["workflows.md", "gates.md"]) {
  test(`the examples in docs/${page} load without a warning`, async () => {
    const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
    const examples = [...text.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, yaml]) => yaml);
    assert.notEqual(examples.length, 0);
    for (const yaml of examples) assert.deepEqual((await loadWorkflow(yaml, ["Shell", "CreateFile"])).warnings, []);
  });
}

const overLimit = (name) => (error) => error instanceof LimitExceeded && error.message.includes(name);
const padded = (bytes) => withKeys("args: ").trimEnd().concat(" ").padEnd(bytes, "x");
const stepsOf = (count) => `name: x\nsteps:\n${Array.from({ length: count }, (_, id) => `- id: ${id}\n`).join("")}`;
const list = (item, count) => `[${Array(count).fill(item)}]`;

test("a document may have 2 MiB, counted in bytes", async () => {
  assert.ok((await planOf(padded(2 * MIB))).steps[0].args.length > 2 * MIB - 100);
  for (const text of [padded(2 * MIB + 1), padded(50 * MIB), withKeys(`args: ${"é".repeat(MIB)}`)]) {
    await assert.rejects(load(text), overLimit("2 MiB"));
  }
  const file = join(scratchFolder({ "big.yaml": padded(3 * MIB) }), "big.yaml");
  await assert.rejects(loadWorkflowFile(file, []), overLimit("2 MiB"));
});

test("a workflow may have 10,000 steps", async () => {
  assert.equal((await load(stepsOf(10_000))).plan.steps.length, 10_000);
  for (const count of [10_001, 90_000]) await assert.rejects(load(stepsOf(count)), overLimit("10,000 steps"));
});

test("aliases may expand to 200,000 nodes", async () => {
  const copies = (count) => `${CLEAN}x-a: &a ${list(1, 999)}\nx-b: ${list("*a", count)}`;
  assert.deepEqual(await planOf(copies(198)), CLEAN_PLAN);
  const billions = Array.from({ length: 12 }, (_, at) => `x-${at + 1}: &a${at + 1} ${list(`*a${at}`, 10)}\n`);
  for (const text of [copies(199), `${CLEAN}x-0: &a0 1\n${billions.join("")}`, `${CLEAN}x-self: &self [*self]`]) {
    await assert.rejects(load(text), overLimit("200,000 nodes"));
  }
});

test("aliases may expand to 16 MiB of text", async () => {
  const copies = (count) => `${CLEAN}x-a: &a ${"x".repeat(MIB)}\nx-b: ${list("*a", count)}`;
  assert.deepEqual(await planOf(copies(14)), CLEAN_PLAN);
  await assert.rejects(load(copies(10_000)), overLimit("16 MiB"));
});

test("nesting without end, or a mistake in every step, gives a short error", async () => {
  for (const text of ["[".repeat(MIB), stepsOf(10_000).replaceAll("id:", "di:")]) {
    await assert.rejects(load(text), ({ problems, message }) => problems.length > 0 && message.length < 10_000);
  }
});
