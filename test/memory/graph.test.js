import assert from "node:assert/strict";
import { test } from "node:test";
import { NO_SUCH_ID, onBothStores, SCOPE } from "./stores.js";

const relation = (source_name, target_name, relation_type, evidence_memory_index) => ({
  source_name,
  source_type: "service",
  target_name,
  target_type: "service",
  relation_type,
  evidence_memory_index,
});
const SYSTEM = {
  format: "structured",
  memories: [{ content: "web calls api" }, { content: "api reads db" }, { content: "cron sends mail" }],
  entities: [{ name: "cron", entity_type: "job", memory_indices: [2] }],
  relations: [relation("web", "api", "CALLS", 0), relation("api", "db", "READS", 1)],
};
const names = ({ nodes = [] }) => nodes.map(({ name }) => name);

onBothStores((open) => {
  async function system() {
    const memory = open();
    const stored = await memory.call("ingest", { record: SYSTEM });
    return { ...memory, stored, walk: (graph, more) => memory.query("", { mode: "graph", graph, ...more }) };
  }

  test("a walk follows links both ways, within its hops, nodes and types", async () => {
    const { walk } = await system();
    assert.deepEqual(names(await walk({ start: "db" })), ["db", "api", "web"]);
    assert.deepEqual(names(await walk({ start: "db" }, { limits: { hops: 1 } })), ["db", "api"]);
    assert.deepEqual(names(await walk({ start: "db" }, { limits: { nodes: 2 } })), ["db", "api"]);
    assert.deepEqual(names(await walk({ op: "neighbors", start: "api", relation_types: ["CALLS"] })), ["api", "web"]);
  });

  test("a path is the shortest, has no hops to itself, and may not exist", async () => {
    const { walk } = await system();
    const path = (end) => walk({ op: "path", start: "web", end });
    assert.deepEqual(names((await path("db")).paths[0]), ["web", "api", "db"]);
    assert.equal((await path("web")).paths[0].hop_count, 0);
    assert.deepEqual(await path("cron"), { found: false });
  });

  test("the same places and links ingested again are not doubled", async () => {
    const { walk, call, stored } = await system();
    assert.deepEqual((await call("ingest", { record: SYSTEM })).relation_ids, stored.relation_ids);
    assert.deepEqual((await walk({ op: "stats" })).diagnostics, {
      entity_count: 4,
      relation_count: 2,
      distinct_relation_types: 2,
    });
    const degrees = { out_degree: 1, in_degree: 1, total_degree: 2, distinct_relation_types: 2 };
    assert.deepEqual((await walk({ op: "stats", start: "api" })).diagnostics, degrees);
  });

  test("a walk shows neither archived evidence, nor expired links, nor other scopes", async () => {
    const { walk, call, stored, refusal } = await system();
    await call("archive", { record: { ids: [stored.ids[0]] } });
    await call("ingest", {
      record: { ...SYSTEM, relations: [relation("db", "tape", "FILLS")], valid_to: "2020-01-01" },
    });
    const placeIn = async (scope) =>
      (await call("graph_upsert", { scope: { ...SCOPE, ...scope }, graph: { place_name: "x", place_type: "t" } }))
        .entity_id;
    const linkTo = (to) => ({ graph: { kind: "link", from_ref: "db", to, link_type: "USES" } });
    await call("graph_upsert", linkTo(await placeIn({ room: "other" })));
    assert.match(
      (await refusal("graph_upsert", linkTo(await placeIn({ palace: "other" })))).message,
      /graph\.to: there is no/,
    );
    const found = await walk({ start: "web" });
    assert.deepEqual(names(found), ["web", "api", "db"]);
    assert.deepEqual(
      found.memories.map(({ content }) => content),
      ["api reads db"],
    );
    assert.ok(names(await walk({ start: "web" }, { as_of: "2019-01-01" })).includes("tape"));
  });

  test("a link needs clear ends and real evidence, and stays curated", async () => {
    const { walk, call, refusal, stored } = await system();
    const link = (more) => ({ graph: { kind: "link", from: "cron", to: "db", link_type: " corridor", ...more } });
    assert.equal((await refusal("graph_upsert", link())).code, "MEM_GRAPH_EVIDENCE_REQUIRED");
    assert.match((await refusal("graph_upsert", link({ evidence_memory_id: NO_SUCH_ID }))).message, /^MEM_NOT_FOUND/);
    await call("graph_upsert", link({ curated: true }));
    await call("graph_upsert", link({ evidence_memory_ids: [stored.ids[2]] }));
    const { edges } = await walk({ op: "neighbors", start: "cron" });
    assert.deepEqual(
      edges.map((edge) => [edge.curated, edge.evidence_memory_id]),
      [[true, stored.ids[2]]],
    );
    await call("graph_upsert", { graph: { place_name: "db", place_type: "team" } });
    assert.match((await refusal("graph_upsert", link({ curated: true }))).message, /graph\.to: "db" is ambiguous/);
  });

  test("deleting a place takes its links, and keeps to the scope", async () => {
    const { walk, call, stored } = await system();
    const graph = { ids: [stored.entity_ids[2]] };
    assert.deepEqual(await call("graph_delete", { graph, scope: { palace: "other" } }), { deleted_places: 0 });
    assert.deepEqual(await call("graph_delete", { graph: { kind: "link", ids: [stored.relation_ids[0]] } }), {
      deleted_links: 1,
    });
    assert.deepEqual(await call("graph_delete", { graph }), { deleted_places: 1 });
    assert.equal((await walk({ op: "stats" })).diagnostics.relation_count, 0);
  });

  test("communities are the connected places, and a refresh replaces their summaries", async () => {
    const { call, query, stored, find } = await system();
    const nearest = (text) => query(text, { mode: "communities", limits: { items: 1 } });
    assert.deepEqual(await call("maintain"), { communities_updated: 2 });
    await call("maintain");
    assert.deepEqual(await nearest("mail"), {
      communities: [{ content: "Community: cron" }],
      memories: [{ id: stored.ids[2], content: "cron sends mail" }],
    });
    await call("archive", { record: { ids: [stored.ids[0]] } });
    await call("maintain");
    assert.deepEqual((await find("community")).sort(), ["Community: api, db", "Community: cron"]);
  });
});
