// The short way to accept a value is held to Ajv, on our own schemas and on values that are near to fitting them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Ajv } from "ajv";
import { BLOCK_TYPES, loadBlockType } from "../../src/blocks/registry.ts";
import { AUTOMATION_TOOLS } from "../../src/mcp/blocks/tools.ts";
import { STEP_TOOLS } from "../../src/mcp/steps/tools.ts";
import { plainlyFits } from "../../src/support/plain-fit.ts";
import { BLOCKS_SCHEMA } from "../../src/workflow/blocks-schema.ts";
import { PROJECT_SCHEMA } from "../../src/workflow/project-file.ts";
import { STEPS_SCHEMA } from "../../src/workflow/steps-schema.ts";
import { randomFrom } from "../../torture/random.js";

const VALUES_EACH = 150;
const TEXTS = ["", " ", "a", "😀", "two words", "a".repeat(1001)];
const NUMBERS = [-1, 0, 1, 1.5, 3600, 1e9, Number.NaN, Number.POSITIVE_INFINITY];
const ODD = [...TEXTS, ...NUMBERS, null, true, [], {}, [1], { a: 1 }];
const ODD_KEYS = ["a", "x-note", "constructor", "__proto__"];

const ajv = new Ajv({ allErrors: true, useDefaults: true, strict: false, code: { optimize: false } });
const { below, pick } = randomFrom("plain fit");
const oneIn = (count) => below(count) === 0;

function valueNear(schema) {
  if (!schema?.type || oneIn(12)) return structuredClone(pick(ODD));
  if (schema.enum) return pick(schema.enum);
  const type = pick([schema.type].flat());
  if (type === "array") return Array.from({ length: pick([0, 1, 1, 2]) }, () => valueNear(schema.items));
  if (type !== "object") return pick({ string: TEXTS, boolean: [true, false], null: [null] }[type] ?? NUMBERS);
  const known = Object.entries(schema.properties ?? {});
  const given = known.filter(([key]) => (schema.required?.includes(key) ? !oneIn(12) : oneIn(known.length)));
  const more = oneIn(4) ? [[pick(ODD_KEYS), schema.additionalProperties]] : [];
  return Object.fromEntries([...given, ...more].map(([key, each]) => [key, valueNear(each)]));
}

const partsOf = (schema) =>
  schema?.type
    ? [
        schema,
        ...[schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})].flatMap(partsOf),
      ]
    : [];

test("what plainly fits is accepted by Ajv, and trying it first changes neither defaults nor errors", async () => {
  const blocks = await Promise.all(BLOCK_TYPES.map(loadBlockType));
  const tools = Object.values({ ...STEP_TOOLS, ...AUTOMATION_TOOLS });
  const wholes = [STEPS_SCHEMA, BLOCKS_SCHEMA, PROJECT_SCHEMA, ...blocks.map(({ inputs }) => inputs)];
  const maps = [...wholes, ...tools.map(({ inputSchema }) => inputSchema)].flatMap(partsOf);
  const counts = { true: 0, false: 0 };
  for (const schema of new Set(maps.filter(({ properties }) => properties))) {
    const validate = ajv.compile(schema);
    const verdictOn = (value) => JSON.stringify([validate(value) || validate.errors, value]);
    for (let made = 0; made < VALUES_EACH; made++) {
      const value = valueNear(schema);
      const expected = verdictOn(structuredClone(value));
      const fits = plainlyFits(schema, value);
      assert.equal(fits ? JSON.stringify([true, value]) : verdictOn(value), expected);
      counts[fits] += 1;
    }
  }
  assert.ok(counts.true > 1000 && counts.false > 1000, JSON.stringify(counts));
});

test("an ordinary workflow plainly fits, and a keyword that is not known leaves the value to Ajv", () => {
  const step = { id: "a", verify: ["true", { run: "true" }], protect: "test/**", max_attempts: 2, "x-note": 1 };
  assert.equal(plainlyFits(STEPS_SCHEMA, { name: "w", inputs: { task: {} }, steps: [step] }), true);
  assert.equal(plainlyFits({ type: "number", multipleOf: 1 }, 2), false);
});
