import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe } from "node:test";
import { Memory } from "../../src/memory/service.ts";
import { raw } from "../../src/memory/store/sql.ts";
import { readSettings } from "../../src/support/settings.ts";
import { needsPostgres, startPostgres } from "../support/postgres.js";
import { scratchProject, writeFiles } from "../support/scratch.js";

export const SCOPE = { palace: "acme", wing: "shop", room: "billing", compartment: "refunds" };
export const NO_SUCH_ID = "00000000-0000-4000-8000-000000000000";

/** A memory in a scratch home. Its calls are in SCOPE unless told otherwise, and assert that they succeed. */
export function scratchMemory(env, homeFiles = {}) {
  const project = scratchProject({ env });
  writeFiles(join(project.home, ".workflows"), homeFiles);
  const logged = [];
  const note = (message) => logged.push(message);
  const log = { debug: note, info: note, warn: note, error: note };
  const settings = readSettings(project.env, project.cwd);
  const service = new Memory(settings, log);
  async function call(operation, args) {
    const { ok, reply } = await service.call({ operation, scope: SCOPE, ...args });
    assert.ok(ok, `${JSON.stringify(reply)} ${logged.at(-1)}`);
    const { resolved_scope, scope_source, ...rest } = reply;
    return rest;
  }
  const query = (text, options, more) => call("query", { query: { text, ...options }, ...more });
  return {
    ...project,
    settings,
    log,
    logged,
    service,
    call,
    query,
    refusal: async (operation, args) => (await service.call({ operation, scope: SCOPE, ...args })).reply.error,
    store: async (content, record, scope) =>
      (await call("ingest", { record: { content, ...record }, scope: { ...SCOPE, ...scope } })).id,
    find: async (...args) => ((await query(...args)).memories ?? []).map(({ content }) => content),
    rows: (statement) => service.read((tx) => tx.all(raw(statement))),
    execute: (statement) => service.write(({ tx }) => tx.run(raw(statement))),
  };
}

/** Starts a server for the enclosing suite. `fresh()` names a database on it that does not exist yet. */
export function postgresForSuite() {
  let databases = 0;
  const suite = {
    fresh: () => ({
      MEMORY_DB_HOST: "127.0.0.1",
      MEMORY_DB_PORT: String(suite.server.port),
      MEMORY_DB_USER: "postgres",
      MEMORY_DB_NAME: `memory ${++databases}`,
    }),
  };
  before(async () => {
    suite.server = await startPostgres();
  });
  after(() => suite.server.stop());
  return suite;
}

/** Defines the same tests for each store. `open` gives an empty memory. */
export function onBothStores(define) {
  const suite = (storeEnv) => {
    const opened = [];
    afterEach(() => Promise.all(opened.splice(0).map(({ service }) => service.close())));
    define((env, files) => opened[opened.push(scratchMemory({ ...storeEnv(), ...env }, files)) - 1]);
  };
  describe("SQLite", () => suite(() => ({})));
  describe("PostgreSQL", needsPostgres, () => suite(postgresForSuite().fresh));
}
