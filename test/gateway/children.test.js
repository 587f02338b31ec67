import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { fromHere, isAlive, PROBE_CHILD, serve, serveWithoutModule } from "./support.js";

test("a third party's server works through the gateway: tools, resources, prompts and progress", async (t) => {
  const script = fromHere("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const gateway = await serveWithoutModule(t, {
    servers: { everything: { command: process.execPath, args: [script, "stdio"] } },
  });
  const client = await gateway.connect("everything");

  assert.ok((await client.listTools()).tools.some(({ name }) => name === "echo"));
  const echoed = await client.callTool({ name: "echo", arguments: { message: "héllo\u2028🙂" } });
  assert.match(echoed.content[0].text, /héllo\u2028🙂/);
  const [{ uri }] = (await client.listResources()).resources;
  assert.equal((await client.readResource({ uri })).contents[0].uri, uri);
  const [{ name }] = (await client.listPrompts()).prompts;
  assert.equal((await client.getPrompt({ name })).messages[0].role, "user");

  const steps = [];
  const onprogress = ({ progress }) => steps.push(progress);
  await client.call("trigger-long-running-operation", { duration: 0.3, steps: 3 }, { onprogress });
  assert.deepEqual(steps, [1, 2, 3]);
  assert.equal(client.getServerCapabilities().tasks, undefined);
  assert.match((await gateway.post("everything", { method: "tasks/list" })).body.error.message, /not support tasks/);
});

test("a child killed during a call fails that call, and the next call starts another", async (t) => {
  const gateway = await serveWithoutModule(t);
  const client = await gateway.connect("child");
  const { pid } = await client.call("state");
  const onprogress = () => process.kill(pid, "SIGKILL");
  await assert.rejects(client.call("hold", {}, { onprogress }), /"child" was ended by SIGKILL/);
  assert.notEqual((await client.call("state")).pid, pid);
});

test("a child that cannot start says why", async (t) => {
  const servers = {
    absent: { command: "no-such-program" },
    astray: { command: process.execPath, cwd: "no-such-folder" },
    quits: { command: process.execPath, args: ["-e", "console.error('Bad key'); process.exit(3)"] },
    unset: { command: "$" + "{NOT_SET}" },
  };
  const gateway = await serveWithoutModule(t, { servers });
  await assert.rejects(gateway.connect("absent"), /no-such-program ENOENT/);
  await assert.rejects(gateway.connect("astray"), /no-such-folder, is not a folder/);
  await assert.rejects(gateway.connect("quits"), /exited with code 3.*Bad key/);
  await assert.rejects(gateway.connect("unset"), /needs the variable NOT_SET/);
});

test("a child gets its arguments as text, with variables filled in, and none of the gateway's credentials", async (t) => {
  const [given, fallback] = ["GIVEN", "ABSENT:-fallback"].map((name) => `\${${name}}`);
  const child = { ...PROBE_CHILD, args: [...PROBE_CHILD.args, given, fallback, 8], env: { OWN: given } };
  const env = { GIVEN: "a b; $(c)", WORKFLOWS_ADMIN_TOKEN: "admin", WORKFLOW_SECRET_KEY: "secret" };
  const gateway = await serveWithoutModule(t, {
    servers: { child, remote: { type: "http", url: "http://127.0.0.1:1" } },
    env,
  });
  const seen = await (await gateway.connect("child")).call("state");
  assert.deepEqual(seen.argv, ["a b; $(c)", "fallback", "8"]);
  assert.deepEqual(
    [seen.env.OWN, seen.env.WORKFLOWS_ADMIN_TOKEN, seen.env.WORKFLOW_SECRET_KEY],
    [env.GIVEN, undefined, undefined],
  );
  assert.match(gateway.log(), /"remote" .* is not a stdio server/);
});

test("an idle child is ended, and its clients carry on with the next", async (t) => {
  const gateway = await serveWithoutModule(t, { flags: ["--idle-timeout", "1"] });
  const client = await gateway.connect("child");
  const { pid } = await client.call("state");
  await eventually(() => !isAlive(pid));
  assert.equal((await client.call("state")).calls, 1);
});

test("a shutdown finishes short calls, cancels long ones and ends even a stubborn child", async (t) => {
  const gateway = await serveWithoutModule(t, {
    servers: { child: { ...PROBE_CHILD, args: [...PROBE_CHILD.args, "--stubborn"] } },
  });
  const client = await gateway.connect("child");
  const { pid } = await client.call("state");
  const outcomes = Promise.allSettled([client.call("nap"), client.call("hold")]);
  await eventually(async () => (await client.call("state")).held === 2);
  assert.equal(await gateway.stop(), 0);
  const [short, long] = await outcomes;
  assert.deepEqual(short.value, { rested: true });
  assert.match(long.reason.message, /The gateway is shutting down/);
  assert.equal(isAlive(pid), false);
});

test("a faulty configuration or flag stops the start, and is named", async () => {
  const files = {
    "text.json": "{",
    "list.json": '{"mcpServers": []}',
    "entry.json": '{"mcpServers": {"a": {"args": "x"}}}',
  };
  const project = scratchProject({ files });
  const faults = [
    ["--config", "text.json", /text.json: .*JSON/],
    ["--config", "list.json", /"mcpServers" must be an object/],
    ["--config", "entry.json", /in "a": command is required. args must be a list/],
    ["--mcps", "nowhere", /--mcps must be a folder/],
    ["--idle-timeout", "soon", /whole number/],
  ];
  for (const [flag, value, message] of faults) {
    const { code, stderr } = await stepgate(project, "serve", "--port", "0", flag, value);
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});

test("a configuration without servers is served, with a warning if it holds something else", async (t) => {
  const empty = await serve(t, { files: { ".mcp.json": "{}" } });
  assert.deepEqual((await empty.health()).available, ["memory", "module", "workflow"]);
  assert.equal(empty.log(), "");
  const misspelt = await serve(t, { files: { ".mcp.json": '{"servers": {}}' } });
  await eventually(() => misspelt.log().includes('has no "mcpServers"'));
});
