import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { JOINED } from "./joined.js";
import { onBothStores, SCOPE } from "./stores.js";

onBothStores((open) => {
  test("any stemmed word finds a memory, the best match first, and stop words find nothing", async () => {
    const { store, find, query } = open();
    const id = await store("Storm cancellations are refunded in full.", { path: "policy.md" });
    await store("A refund takes three days.");
    await store("The ferry leaves at noon.");
    const { memories } = await query("Is a cancelled trip refunded after storms?");
    assert.deepEqual(memories[0], { id, content: "Storm cancellations are refunded in full.", path: "policy.md" });
    assert.equal(memories.length, 2);
    assert.deepEqual(await find("what are the"), []);
    assert.deepEqual(await query("submarine"), { found: false });
  });

  test("words that stand together outrank the same words far apart", async () => {
    const { store, query } = open();
    const filler = "lorem ipsum dolor ".repeat(40);
    await store(`cache ${filler} eviction`);
    const together = await store(`cache eviction ${filler}`);
    assert.equal((await query("cache eviction")).memories[0].id, together);
  });

  test("a word is found whatever is joined to it, in any script, and finds nothing else", async () => {
    const { store, find } = open();
    for (const text of Object.keys(JOINED)) await store(text);
    for (const [text, words] of Object.entries(JOINED)) {
      for (const word of words) assert.deepEqual(await find(word), [text], word);
    }
  });

  test("Chinese, Japanese, accents and parts of identifiers are searchable", async () => {
    const { store, find } = open();
    const texts = {
      数据库: "我们的数据库每天备份",
      会議: "明日は東京で会議があります",
      CAFE: "Le café",
      settings: "Call readSettings()",
    };
    for (const text of Object.values(texts)) await store(text);
    for (const [word, text] of Object.entries(texts)) assert.deepEqual(await find(word), [text]);
  });

  test("a query is text, never search syntax", async () => {
    const { store, find } = open();
    await store("alpha");
    const noise = fc.oneof(
      fc.constantFrom('"', "'", "*", "NOT", "NEAR(", "-", ":", "&", "\\", "\0", "§", "{"),
      fc.string({ unit: "binary" }),
    );
    const finds = async (parts) => assert.deepEqual(await find(`${parts.join(" ")} alpha`), ["alpha"]);
    await fc.assert(fc.asyncProperty(fc.array(noise), finds), { seed: 1, numRuns: 50 });
  });

  test("the radius widens by one level at a time, and never leaves the palace", async () => {
    const { store, find } = open();
    await store("note here");
    for (const level of ["compartment", "room", "wing", "palace"])
      await store(`note ${level}`, {}, { [level]: "other" });
    const reach = async (options) => (await find("note", options)).map((text) => text.slice(5)).sort();
    assert.deepEqual(await reach({ radius: 0 }), ["here"]);
    assert.deepEqual(await reach({}), ["compartment", "here"]);
    assert.deepEqual(await reach({ radius: 2, mode: "hybrid" }), ["compartment", "here", "room"]);
    assert.deepEqual(await reach({ radius: 9 }), ["compartment", "here", "room", "wing"]);
    assert.deepEqual(await reach({ radius: 9, s2_enabled: false }), ["here"]);
    assert.equal((await find("note wing", { radius: 3 }))[0], "note here");
  });

  test("confidence, source and categories filter the hits", async () => {
    const { store, find, refusal } = open();
    await store("note a", { source: "docs_v1", categories: ["  Build   Tips "], allow_create_categories: true });
    await store("note b", { source: "docsXv1" });
    await store("note c", { confidence: 0.2, source: "DOCS_v1" });
    assert.deepEqual((await find("note")).sort(), ["note a", "note b"]);
    assert.deepEqual(await find("note", { source: "docs_*", precision: 0 }), ["note a"]);
    assert.deepEqual(await find("note", { source: "docs" }), []);
    assert.deepEqual(await find("note", { categories: ["build tips"] }), ["note a"]);
    assert.equal((await refusal("query", { query: { text: "x", categories: ["no"] } })).code, "MEM_UNKNOWN_CATEGORY");
    assert.match(
      (await refusal("ingest", { record: { content: "x", categories: ["no"] } })).message,
      /"no".*allow_create/,
    );
  });

  test("a filter finds its one match behind hundreds of newer ones", async () => {
    const { store, call, find } = open();
    await store("note rare", { source: "old" });
    await call("ingest", { record: { format: "structured", memories: Array(450).fill({ content: "note" }) } });
    assert.deepEqual(await find("note", { source: "old" }), ["note rare"]);
    assert.equal((await find("note rare"))[0], "note rare");
  });

  test("a query is about now, unless it names a time, which also finds what was superseded", async () => {
    const { store, call, find } = open();
    const old = await store("fee is 5", { valid_from: "2020-01-01" });
    const current = await store("fee is 7", { valid_from: "2022-01-01T01:00:00+01:00" });
    await store("fee waived", { valid_from: "2019-01-01", valid_to: "2019-02-01" });
    await call("supersede", { record: { ids: [old], superseded_by: current, valid_to: "2021-12-31" } });
    assert.deepEqual(await find("fee"), ["fee is 7"]);
    assert.deepEqual(await find("fee", { as_of: "2021-12-31" }), ["fee is 5"]);
    assert.deepEqual(await find("fee", { as_of: "2022-01-01T00:00Z" }), ["fee is 7"]);
    assert.deepEqual(await find("fee", { to: "2019-06-01" }), ["fee waived"]);
    assert.deepEqual((await find("fee", { from_: "2021-01-01" })).sort(), ["fee is 5", "fee is 7"]);
  });

  test("a context stays within its tokens, and an oversized best hit is cut to fit", async () => {
    const { store, query } = open();
    await store("deploy on monday");
    await store(`rollback ${"step ".repeat(100)}`);
    const context = (text, tokens) => query(text, { mode: "context", limits: { tokens } });
    assert.deepEqual(await context("deploy", 100), {
      context_text: "- deploy on monday",
      memory_count: 1,
      tokens_used: 4,
    });
    assert.deepEqual(await context("rollback", 3), {
      context_text: "- rollback ste…",
      memory_count: 1,
      tokens_used: 3,
    });
    assert.deepEqual(await context("nothing", 3), { found: false });
  });

  test("evidence and debug replies explain the search", async () => {
    const { store, query } = open();
    const id = await store("note");
    const { diagnostics } = await query("note", {}, { response: { mode: "evidence" } });
    assert.deepEqual(diagnostics, {
      effective_strategy: "auto",
      scope_applied: true,
      scope_mode: "dual_lane_with_companion",
      scope_status: "applied_with_results",
      authority_routing: "facts_user_validated",
      retrieval: {
        s1: { candidate_generation: "deterministic", algorithm: "rrf" },
        s2: { enabled: true, requested: true, strategy: "companion_lane" },
      },
    });
    const full = await query("note", {}, { response: { debug: true } });
    const hit = {
      id,
      content: "note",
      confidence: 0.8,
      authority: "AGENT",
      path: null,
      source: null,
      namespace: "shop",
    };
    assert.deepEqual(full.query.memories, [{ ...hit, rrf_score: 0.6 / 61 + 0.4 / 61 }]);
  });

  test("each level comes from the request, then the token, then the context", async () => {
    const file =
      "\uFEFFtokens:\r\n  ci: {palace: acme, wing: shop}\r\ncontexts:\r\n  pay: {wing: x, room: billing}\r\n";
    const { service, refusal } = open({}, { "memory-scopes.yml": file });
    const named = { scope: { wing: "", compartment: "refunds" }, scope_token: "ci", context_id: "pay" };
    const { reply } = await service.call({ operation: "query", query: { text: "x" }, ...named });
    assert.deepEqual(reply.resolved_scope, SCOPE);
    assert.deepEqual(reply.scope_source, { palace: "token", wing: "token", room: "context", compartment: "request" });
    assert.match(
      (await refusal("maintain", { scope_token: "constructor" })).message,
      /scope_token "constructor" is not/,
    );
  });
});
