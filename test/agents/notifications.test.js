// Telling a person.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { startServer } from "../support/server.js";
import { agentProject, ofType } from "./support.js";

/** `statusFor` gives the status for the nth notification, or nothing to leave it unanswered. */
async function webhook(t, statusFor = () => 200) {
  const heard = [];
  const server = createServer(async (request, response) => {
    const status = statusFor(heard.push(await json(request)));
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { heard, env: { WORKFLOWS_NOTIFY_URL: `http://127.0.0.1:${server.address().port}/hook` } };
}

const APPROVED = { name: "flow", steps: [{ id: "plan", approval: true }] };
const delivered = (project, id, count) =>
  eventually(async () => ofType(await project.history(id), "noticeEnded").length === count);

test("a wait and an unattended run's end are each told once, to the address and the command alike", async (t) => {
  const { heard, env } = await webhook(t);
  const project = agentProject({
    workflow: { ...APPROVED, inputs: { what: {} } },
    env: { ...env, WORKFLOWS_NOTIFY_COMMAND: 'cat >> "$HOME/told"', WORKFLOWS_DASHBOARD: "on" },
  });
  await Promise.all([startServer(t, project), startServer(t, project)]);
  const carrying = project.begin(t, "run", "flow.yaml", "--agent", "scripted", "-i", "what=<!channel> & co");
  const [, url, run_id] = await carrying.says(/Watch at (\S+\/(run_\w+))/);
  await delivered(project, run_id, 2);
  await project.cli("approve", run_id, "plan");
  await carrying.ended;
  await delivered(project, run_id, 4);

  const text = `flow (&lt;!channel&gt; &amp; co) waits for your approval of "plan".\n${url}`;
  assert.deepEqual(heard[0], {
    event: "waiting",
    run_id,
    workflow: "flow",
    title: "<!channel> & co",
    step_id: "plan",
    url,
    text,
  });
  assert.deepEqual(
    heard.map(({ event }) => event),
    ["waiting", "completed"],
  );
  assert.deepEqual(readFileSync(join(project.home, "told"), "utf8").trimEnd().split("\n").map(JSON.parse), heard);
});

test("a run that a person's agent drives tells of a failure, again after a failed delivery, and not of its end", async (t) => {
  const { heard, env } = await webhook(t, (count) => (count === 1 ? 503 : 200));
  const project = agentProject({ env });
  const server = await startServer(t, project);
  const [good, bad] = [
    await server.start({ name: "good", steps: [{ id: "a" }] }),
    await server.start({ name: "bad", steps: [{ id: "a" }] }),
  ];
  await server.report(good, "a");
  await server.report(bad, "a", { status: "failure" });
  await delivered(project, bad.run_id, 1);
  assert.deepEqual(
    heard.map(({ event, workflow, step_id }) => `${event} ${workflow} ${step_id}`),
    ["failed bad a", "failed bad a"],
  );
});

test("a silent address delays no reply, and another server sends what a killed one could not", async (t) => {
  const { heard, env } = await webhook(t, (count) => count > 1 && 200);
  const project = agentProject({ env });
  const server = await startServer(t, project);
  const run = await server.start(APPROVED);
  assert.equal((await server.report(run, "plan")).status, "waiting");
  await eventually(() => heard.length === 1);
  await server.kill();
  await startServer(t, project);
  await delivered(project, run.run_id, 1);
  assert.equal(heard.length, 2);
});
