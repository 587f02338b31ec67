import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { historiesInFolder } from "../../torture/evidence.js";
import { scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server.js";

const documentOf = (count, more) => ({
  name: "race",
  steps: Array.from({ length: count }, (_, at) => ({ id: `s${at}`, ...more })),
});
const startThree = (t, project) => Promise.all([1, 2, 3].map(() => startServer(t, project)));

test("of processes that report the same step at once, exactly one is acknowledged", async (t) => {
  const servers = await startThree(t, scratchProject());
  const run = await servers[0].start(documentOf(30));
  const winners = [];
  for (let at = 0; at < 30; at++) {
    const replies = await Promise.all(servers.map((server, output) => server.report(run, `s${at}`, { output })));
    winners.push(replies.flatMap(({ refused }, output) => (refused ? [] : output)));
  }
  assert.deepEqual(
    (await servers[1].status(run)).steps.map(({ output }) => [output]),
    winners,
  );
});

test("processes that report different steps of a group at once are all acknowledged", async (t) => {
  const servers = await startThree(t, scratchProject());
  const document = documentOf(60, { group: "all" });
  const run = await servers[0].start(document);
  const replies = await Promise.all(document.steps.map(({ id }, at) => servers[at % 3].report(run, id)));
  assert.deepEqual(
    replies.flatMap(({ refused }) => refused ?? []),
    [],
  );
  assert.equal((await servers[2].status(run)).status, "completed");
});

test("under SIGKILL, no acknowledged report is lost and no resent one counts twice", async (t) => {
  const project = scratchProject();
  const first = await startServer(t, project);
  const run = await first.start(documentOf(1, { max_attempts: 1_000_000 }));
  const acknowledged = [];

  async function agent(name) {
    let report;
    for (let life = 0; life < 3; life++) {
      const server = await startServer(t, project);
      let killed;
      try {
        for (let count = 0; ; count++) {
          const { ticket } = (await server.status(run)).active[0];
          if (count === 10) killed = sleep(life).then(() => server.kill());
          report ??= { status: "failure", ticket, output: `${name} ${life} ${count}` };
          if (!(await server.report(run, "s0", report)).refused) acknowledged.push(report.output);
          report = undefined;
        }
      } catch (error) {
        assert.match(error.message, /Connection closed|Not connected|EPIPE/);
        await killed;
      }
    }
  }
  await Promise.all(["a", "b", "c"].map(agent));

  const events = historiesInFolder(project.runsDir).get(run.run_id);
  const stored = events.flatMap(({ type, output }) => (type === "stepFailed" ? output : []));
  assert.ok(acknowledged.length > 0);
  assert.deepEqual(
    acknowledged.filter((output) => !stored.includes(output)),
    [],
  );
  assert.equal(new Set(stored).size, stored.length);
  assert.equal((await first.status(run)).active[0].attempt, stored.length + 1);
});
