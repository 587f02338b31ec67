import assert from "node:assert/strict";
import { test } from "node:test";
import { conversation } from "../support/hook.js";
import { needsPostgres } from "../support/postgres.js";
import { startServer } from "../support/server.js";
import { newTeam } from "./team.js";

test("the hook holds an agent to a run that is in the database", needsPostgres, async (t) => {
  const project = (await newTeam()).machine("laptop");
  const server = await startServer(t, project);
  const run = await server.start({ name: "one", steps: [{ id: "work", instruction: "Do the work" }] });
  const driver = conversation(project, "driver");
  await driver.saw("start_workflow", run);
  assert.match(await driver.stop(), /Do the work/);
  await server.report(run, "work");
  assert.equal(await driver.stop(), undefined);
});
