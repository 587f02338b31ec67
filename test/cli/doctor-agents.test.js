import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { writeFiles } from "../support/scratch.js";
import { findingsIn } from "./in-process.js";

const projectWith = (options) => agentProject({ workflow: { steps: [{ id: "a" }] }, ...options });

async function findings(project, wanted) {
  const all = await findingsIn(project);
  return all.flatMap(({ level, subject, message }) => (subject === wanted ? `${level} ${message}` : [])).join("\n");
}

/** Stands for a gateway with the server "memory", or for a webhook. */
async function listening(t) {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(url === "/mcp/memory" ? 405 : 404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { asked, url: `http://127.0.0.1:${server.address().port}` };
}

test("a client that is absent and that no profile names is no fault, and no agent is started", POSIX, async () => {
  const project = projectWith();
  assert.match(await findings(project, "Agents"), /^ok "claude" and "scripted" can be started\.[^\n]*$/);
  assert.deepEqual(project.starts(), []);
});

test("each profile whose program or script is missing is named", POSIX, async () => {
  const agents = {
    codex: { model: "m" },
    reviewer: { client: "codex" },
    typo: { command: ["nod", "agent.mjs"] },
    scriptless: { command: ["node", "gone.mjs"] },
    plain: { command: ["./agent.mjs"] },
    fine: { command: ["node", "agent.mjs"] },
    gemini: { model: "m" },
    speaks: { client: "acp", command: ["node", "gone.mjs"] },
  };
  const said = await findings(projectWith({ settings: { agents }, files: { "agent.mjs": "" } }), "Agents");
  assert.deepEqual(said.match(/(?<=^problem ")\w+/gm), [
    "codex",
    "gemini",
    "reviewer",
    "typo",
    "scriptless",
    "plain",
    "speaks",
  ]);
  assert.match(said, /"nod" is not on PATH.*no \S+gone\.mjs.*"\.\/agent\.mjs" is missing, or is not executable/s);
});

test("a profile that does not load is a problem, with its cause", POSIX, async () => {
  const project = projectWith();
  writeFiles(project.cwd, { "stepgate.yaml": "agents: { mine: { model: m } }" });
  assert.match(await findings(project, "Workflows"), /^problem .*needs either client or command/ms);
  assert.match(await findings(project, "Agents"), /^warning The profiles cannot be checked/);
});

test("the gateway is asked only for the servers that a profile wants", POSIX, async (t) => {
  const { url, asked } = await listening(t);
  const agents = { a: { client: "claude", mcp_servers: "memory" }, b: { client: "claude", mcp_servers: "notes" } };
  const said = await findings(projectWith({ settings: { agents }, env: { WORKFLOWS_GATEWAY_URL: url } }), "Agents");
  assert.match(said, /^problem "b" cannot start\. .*"notes"\. The gateway has no such server\.\nok .*"a"/);
  assert.deepEqual(asked, ["/mcp/memory", "/mcp/notes"]);
});

test("notifications are checked without sending one, or showing a webhook's path", POSIX, async (t) => {
  const { url, asked } = await listening(t);
  const project = projectWith({
    env: { WORKFLOWS_NOTIFY_URL: `${url}/secret`, WORKFLOWS_NOTIFY_COMMAND: "touch sent" },
  });
  const said = await findings(project, "Notifications");
  assert.equal(said, `ok They are posted to ${url}. None was sent.\nok They go to "touch". None was sent.`);
  assert.deepEqual([asked, existsSync(join(project.cwd, "sent"))], [[], false]);

  for (const [WORKFLOWS_NOTIFY_COMMAND, expected] of [
    ["LOUD=1 'no such' --flag", /^problem .*"no such" is not on PATH/],
    ['"$HOME/tell" me', /^ok .*not tried/],
    ["read -r line; echo", /^ok .*not tried/],
  ])
    assert.match(await findings(projectWith({ env: { WORKFLOWS_NOTIFY_COMMAND } }), "Notifications"), expected);
  const { code, stderr } = await projectWith({ env: { WORKFLOWS_NOTIFY_URL: "hooks/secret" } }).cli("doctor");
  assert.notEqual(code, 0);
  assert.match(stderr, /WORKFLOWS_NOTIFY_URL must be a URL/);
});
