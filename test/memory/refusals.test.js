import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { runFlow } from "../../src/memory/flow.ts";
import { SCOPE, scratchMemory } from "./stores.js";

const INVALID = "MEM_SCHEMA_VALIDATION_FAILED";
const ask = (query) => ["query", { query: { text: "x", ...query } }];
const tell = (record, scope = SCOPE) => ["ingest", { record: { content: "x", ...record }, scope }];

for (const [[operation, args], code, words] of [
  [["forget", {}], "MEM_INVALID_OPERATION", 'not "forget"'],
  [["query", {}], "MEM_MISSING_REQUIRED_FIELD", "query is required"],
  [tell({}, { hall: "x" }), "MEM_INVALID_TAXONOMY_KEY", 'Did you mean "compartment"?'],
  [tell({}, { palace: "x" }), "SCOPE_UNRESOLVED", "scope.wing"],
  [tell({}, { ...SCOPE, compartment: null }), "COMPARTMENT_REQUIRED", "scope.compartment"],
  [tell({ memory_tier: "derived" }), "MEM_BOUNDARY_VIOLATION", "record.memory_tier"],
  [tell({ content: " " }), "MEM_OPERATION_FAILED", "record.content must not be empty"],
  [tell({ memories: [{ content: "y" }] }), "MEM_OPERATION_FAILED", "record.memories is stored only"],
  [tell({ content: "x".repeat(100_001) }), INVALID, "100000 characters"],
  [tell({ content: "a\0b" }), INVALID, "record.content must not hold a NUL"],
  [tell({ authority: "BOSS" }), INVALID, "record.authority"],
  [tell({ categories: [" "] }), INVALID, "record.categories[0] must not be blank"],
  [tell({ ids: ["7"] }), INVALID, "record.ids[0] must be a UUID"],
  [tell({ valid_from: "2021-01-01", valid_to: "2020-01-01" }), INVALID, "record.valid_from must not be later"],
  [ask({ raduis: 1 }), INVALID, 'Did you mean "radius"?'],
  [ask({ limits: { items: 201 } }), INVALID, "query.limits.items"],
  [ask({ as_of: "2021-02-30" }), INVALID, "query.as_of must be an ISO 8601 time"],
  [ask({ to: "yesterday" }), INVALID, "query.to must be an ISO 8601 time"],
  [ask({ as_of: "2021-01-01", to: "2022-01-01" }), INVALID, "query.as_of cannot be combined"],
  [ask({ mode: "graph", from: "2021-01-01" }), INVALID, "graph mode"],
]) {
  test(`${code} says: ${words}`, async () => {
    const { refusal, settings } = scratchMemory();
    const error = await refusal(operation, args);
    assert.deepEqual([error.code, error.retryable], [code, false]);
    assert.ok(error.message.startsWith(`${code}: `) && error.message.includes(words), error.message);
    assert.equal(existsSync(settings.memory.sqliteFile), false);
  });
}

const checkpoint = { version: "oss-r2", plan: [{ operation: "ingest" }] };
for (const [args, code, words] of [
  [{}, "MEM_PROJECT_FLOW_EMPTY", "at least one"],
  [{ maintain: {} }, "MEM_PROJECT_ONBOARD_REQUIRES_INGEST", "ingest is required"],
  [{ checkpoint, scope: SCOPE }, "MEM_CHECKPOINT_CONFLICT", "Leave out scope"],
  [{ checkpoint: { ...checkpoint, version: "x" } }, "MEM_CHECKPOINT_INVALID", "checkpoint.version"],
  [{ checkpoint: { ...checkpoint, next_index: 2 } }, "MEM_CHECKPOINT_INVALID", "checkpoint.next_index"],
  [{ checkpoint: { ...checkpoint, next_index: 1 } }, "MEM_CHECKPOINT_INVALID", "checkpoint.completed"],
  [{ checkpoint: { ...checkpoint, plan: [{ operation: "archive" }] } }, "MEM_CHECKPOINT_INVALID", "begin with ingest"],
]) {
  test(`onboarding's ${code} says: ${words}`, async () => {
    const { error } = (await runFlow(scratchMemory().service, "onboard", args)).reply;
    assert.equal(error.code, code);
    assert.ok(error.message.includes(words), error.message);
  });
}

test("a malformed scopes file is named, with what is wrong in it", async () => {
  const { refusal } = scratchMemory({}, { "memory-scopes.yml": "tokens: {ci: acme}" });
  const { code, message } = await refusal("maintain", { scope_token: "ci" });
  assert.equal(code, "MEM_INVALID_CONTEXT_SCOPE");
  assert.match(message, /memory-scopes\.yml: tokens\.ci must be a map/);
});

test("names in the scopes file stay as typed, through merge keys and empty sections", async (t) => {
  const file = "tokens:\n  base: &base {palace: 007}\n  1.10: {<<: *base, wing: 1.10, room: }\ncontexts:\n";
  const { service } = scratchMemory({}, { "memory-scopes.yml": file });
  t.after(() => service.close());
  const { reply } = await service.call({ operation: "maintain", scope_token: "1.10" });
  assert.deepEqual(reply.resolved_scope, { palace: "007", wing: "1.10", room: null, compartment: null });
});
