import assert from "node:assert/strict";
import { test } from "node:test";
import { ask } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { needsPostgres, startPostgres } from "../support/postgres.js";
import { serveWithoutModule } from "./support.js";

test("health follows the database down and up again, and never shows its password", needsPostgres, async (t) => {
  const postgres = await startPostgres();
  t.after(() => postgres.stop());
  const url = (await postgres.createDatabase()).url.replace("@", ":hush@");
  const gateway = await serveWithoutModule(t, { env: { WORKFLOWS_DATABASE_URL: url } });
  const isWell = async () => (await gateway.health()).status === "ok";
  await eventually(isWell);

  await postgres.halt();
  const { status, body } = await ask(`${gateway.url}/health`);
  assert.equal(status, 503);
  assert.match(body.reason, /database|PostgreSQL/i);
  assert.doesNotMatch(body.reason, /hush/);
  assert.match((await ask(`${gateway.url}/metrics`)).body, /^stepgate_queued_jobs nan$/im);

  await postgres.start();
  await eventually(isWell);
});
