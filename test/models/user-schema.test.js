import assert from "node:assert/strict";
import { test } from "node:test";
import { compileUserSchema } from "../../src/support/user-schema.ts";

const messages = (schema, value) => compileUserSchema(schema)(value, "The reply").map(({ message }) => message);

test("every problem is named, and the value is left as it was", () => {
  const schema = { required: ["constructor"], properties: { n: { type: "integer" }, d: { default: 1 } } };
  const value = { n: "3" };
  assert.deepEqual(messages(schema, value), ["constructor is required.", 'n must be a whole number, not "3".']);
  assert.deepEqual(value, { n: "3" });
});

test("$schema selects the draft", () => {
  const tuple = { prefixItems: [{ type: "string" }] };
  assert.equal(messages(tuple, [1]).length, 0);
  assert.equal(messages({ ...tuple, $schema: "https://json-schema.org/draft/2020-12/schema" }, [1]).length, 1);
  const closed = { $schema: "https://json-schema.org/draft/2019-09/schema", unevaluatedProperties: false };
  assert.equal(messages(closed, { a: 1 }).length, 1);
  assert.equal(messages({ $schema: "https://json-schema.org/draft-07/schema", type: "string" }, 1).length, 1);
});

test("an invalid schema is refused with the reason", () => {
  assert.throws(() => compileUserSchema({ type: "strng" }), /Not a valid JSON Schema: type must be .*"strng"/);
  assert.throws(() => compileUserSchema({ $ref: "#/nowhere" }), /Not a valid JSON Schema: .*nowhere/);
  assert.throws(() => compileUserSchema({ pattern: "(" }), /Not a valid JSON Schema: .*regular expression/);
});

test("schemas that share an $id do not clash", () => {
  assert.equal(messages({ $id: "urn:x:a", type: "string" }, "a").length, 0);
  assert.equal(messages({ $id: "urn:x:a", type: "number" }, "a").length, 1);
});

test("formats, loose escapes and decimal steps are read as people mean them", () => {
  assert.deepEqual(messages({ format: "colour", pattern: "^a\\-\\_$" }, "a-_"), []);
  assert.deepEqual(messages({ multipleOf: 0.01 }, 19.99), []);
  assert.equal(messages({ $async: true, type: "string" }, 1).length, 1);
});

test("a catastrophic pattern is a problem, not a hang", () => {
  assert.match(messages({ pattern: "^(a+)+$" }, `${"a".repeat(60)}!`)[0], /took over a second/);
});

test("a schema that is nearly plain is refused at once, at any depth", () => {
  const faults = [
    { type: "text" },
    { enum: [] },
    { enum: ["a", "a"] },
    { required: ["a", "a"] },
    { required: [1] },
    { description: 1 },
    { additionalProperties: "no" },
    { properties: { a: null } },
    { items: 1 },
  ];
  for (let schema of faults) {
    for (let depth = 0; depth < 9; depth++) {
      assert.throws(() => compileUserSchema(schema), /Not a valid JSON Schema/, JSON.stringify(schema));
      schema = depth % 2 ? { items: schema } : { properties: { a: schema } };
    }
  }
});
