import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { describe, test } from "node:test";
import MarkdownIt from "markdown-it";
import { ask } from "../http/support.js";
import { newDatabase } from "../store/database.js";
import { blocksDocument, child, prompt, shell } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { needsPostgres } from "../support/postgres.js";
import { stepgate } from "../support/server.js";
import { startDashboard, steps, useViewer } from "./support.js";

const gated = { name: "gated", steps: [{ id: "plan", approval: true }, ...steps("build", "ship")] };

function assertSuperset(whole, part) {
  if (typeof part !== "object" || part === null) return assert.equal(whole, part);
  for (const [key, value] of Object.entries(part)) assertSuperset(whole[key], value);
}

describe("the dashboard's routes", () => {
  const start = useViewer();

  test("the list and a run say all that the tools say, and more", async (t) => {
    const { agent, api } = await start(t);
    await agent.start(gated);
    const run = await agent.start({ name: "plain", steps: steps("a", "b", "c") }, { title: "Second" });
    await agent.report(run, "a", { output: { found: [1, 2] } });

    assertSuperset((await api("?limit=1")).body, await agent.call("list_runs", { limit: 1 }));
    const { body } = await api(`/${run.run_id}`);
    assertSuperset(body, await agent.status(run));
    assert.equal(body.plan.steps.length, 3);
    assert.equal(body.history_revision, body.revision);
    assert.deepEqual((await api(`/${run.run_id}?step_id=a`)).body.output, { found: [1, 2] });
    assert.equal((await api("?workflow=gated&status=running,failed")).body.total, 1);
    assert.equal((await api("?query=SECOND")).body.runs[0].run_id, run.run_id);
  });

  test("the write routes need neither ticket nor comment, but refuse a stale ticket", async (t) => {
    const { agent, api } = await start(t);
    const run = await agent.start(gated);
    const post = async (action, json) => {
      const { status, body } = await api(`/${run.run_id}/${action}`, { method: "POST", json });
      return [status, body.refused?.code ?? body.status];
    };
    await agent.report(run, "plan");
    assert.deepEqual(await post("reject", { step_id: "plan", ticket: 1, comment: "Again" }), [200, "running"]);
    await agent.report(run, "plan");
    assert.deepEqual(await post("approve", { step_id: "plan", ticket: 1 }), [409, "stale_ticket"]);
    assert.deepEqual(await post("approve", { step_id: "plan" }), [200, "running"]);
    assert.deepEqual(await post("waive", { step_id: "build", comment: "Done by hand" }), [200, "running"]);
    assert.deepEqual(await post("cancel"), [200, "cancelled"]);
    assert.deepEqual(await post("rewind", { to_step_id: "build" }), [200, "running"]);

    const { history } = (await api(`/${run.run_id}`)).body;
    const approval = history.find(({ type }) => type === "stepApproved");
    assert.deepEqual(approval.by, { kind: "person", name: "ada", door: "dashboard" });
    assert.equal((await api(`/${run.run_id}`, { method: "DELETE" })).status, 200);
    assert.equal((await api(`/${run.run_id}`, { method: "DELETE" })).status, 404);
  });

  test(
    "on PostgreSQL too, words match in any order, the menus fill, and a waiting agent shows",
    needsPostgres,
    async (t) => {
      const { agent, api, viewer, project } = await startDashboard(t, [], {
        WORKFLOWS_DATABASE_URL: (await newDatabase()).url,
      });
      const run = await agent.start(gated, { title: "Login timeout: 30 s" });
      for (const title of ["Timeout: second login", "Login is blank", "Timeout: export"])
        await agent.start(gated, { title });
      const titles = ({ runs }) => runs.map(({ title }) => title);
      const first = (await api("?query=TIMEOUT:+login&interrupted=false&limit=1")).body;
      assert.deepEqual([titles(first), first.total], [["Timeout: second login"], 2]);
      const second = (await api(`?query=TIMEOUT:+login&limit=1&cursor=${first.next_cursor}`)).body;
      assert.deepEqual([titles(second), second.next_cursor], [["Login timeout: 30 s"], undefined]);
      assert.equal((await api("?interrupted=false")).body.total, 4);
      assert.deepEqual((await ask(`${viewer.url}/api/choices`)).body, { workflows: ["gated"], folders: [project.cwd] });

      const isWaiting = async () => (await api(`/${run.run_id}/live`)).body.agent_waiting;
      agent.status(run, { wait_seconds: 240 }).catch(() => {});
      await eventually(isWaiting);
      await agent.kill();
      assert.equal(await isWaiting(), false);
    },
  );

  test("bad input is refused by name, and only the page's own files are served", async (t) => {
    const { agent, api, viewer } = await start(t);
    const { run_id } = await agent.start(gated);
    for (const [path, json, status, message] of [
      ["?limit=0", undefined, 400, /limit/],
      ["?status=lost", undefined, 400, /status/],
      ["/run_0000000000", undefined, 404, /no run/],
      [`/${run_id}/event?revision=9`, undefined, 400, /no event/],
      [`/${run_id}/rewind?to_step_id=ship`, undefined, 409, /has not started/],
      [`/${run_id}/approve`, {}, 400, /step_id is required/],
      [`/${run_id}/approve`, { step_id: "plan", tikcet: 1 }, 400, /Did you mean "ticket"/],
    ]) {
      const reply = await api(path, { json });
      assert.equal(reply.status, status, path);
      assert.match(reply.body.refused.message, message);
    }
    for (const path of ["/tsconfig.json", "/vendor/diff/index.js", "/..%2Fpackage.json"]) {
      assert.equal((await ask(viewer.url + path)).status, 404);
    }
    const { headers } = await ask(`${viewer.url}/main.js`);
    assert.equal((await ask(`${viewer.url}/main.js`, { headers: { "If-None-Match": headers.etag } })).status, 304);
  });

  test("a child run takes no commands, and its question is answered through its parent", async (t) => {
    const { agent, api } = await start(t, [blocksDocument([prompt("ask", "Sure?")], { name: "inner" })]);
    const job = await agent.run([child("call", "inner", {}), shell("end", "true", { depends_on: ["call"] })]);
    const inner = (await api(`/${job.job_id}`)).body.steps[0].child;
    assert.equal((await api(`/${inner}/cancel`, { method: "POST" })).status, 400);
    assert.equal((await api(`/${inner}`, { method: "DELETE" })).status, 400);
    await api(`/${job.job_id}/answer`, { json: { step_id: "call", response: "yes" } });
    await agent.jobWhen(job, "completed");
  });

  test("an update is small, however long the run and its output", async (t) => {
    const { agent, api, viewer } = await start(t);
    const run = await agent.start({ name: "long", steps: steps(...Array.from({ length: 1000 }, (_, at) => `s${at}`)) });
    const [stream] = await once(get(`${viewer.url}/api/events`), "response");
    let heard = "";
    stream
      .on("error", () => {})
      .on("data", (chunk) => {
        heard += chunk;
      });
    const output = "x".repeat(1_000_000);
    await agent.report(run, "s0", { output });

    const news = await eventually(() => JSON.parse(/^data: (.*"revision":2.*)$/m.exec(heard)[1]));
    assert.equal(news.run_id, run.run_id);
    const { body } = await api(`/${run.run_id}/changes?after=1`);
    assert.deepEqual(
      body.steps.map(({ id, status }) => [id, status]),
      [
        ["s0", "completed"],
        ["s1", "running"],
      ],
    );
    assert.ok(JSON.stringify([news, body]).length < 2000);
    assert.equal((await api(`/${run.run_id}/event?revision=2`)).body.output, output);
  });

  test("the Markdown report holds the proof, and what users wrote stays text in it", async (t) => {
    const checked = { name: "checked", steps: [{ id: "a|b", verify: "echo proved" }, ...steps("last")] };
    const { agent, api, begin, project } = await start(t, [checked]);
    const run = await begin("checked", { title: "<b>[x](javascript:1)\n# Title" });
    await agent.report(run, "last");
    await agent.report(run, "a|b", { output: "````\n<script>1</script>\n# Out" });

    const { stdout } = await stepgate(project, "show", run.run_id, "--markdown");
    assert.equal((await api(`/${run.run_id}/export?format=markdown`)).body, stdout);
    const page = new MarkdownIt({ html: true }).render(stdout);
    assert.match(page, /<td>a\|b<\/td>\s*<td>completed<\/td>\s*<td>verified by the server<\/td>/);
    assert.match(page, /\$ echo proved\nproved/);
    assert.match(page, /the agent was refused/);
    assert.doesNotMatch(page, /<script|<b>|<a |<h1>(Out|Title)/);
    assert.equal((await stepgate(project, "show", run.run_id, "--markdown", "--json")).code, 2);
  });
});
