// Who pays for a started agent. test/clients/ asks the real clients.
import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { replay } from "./stand-in.js";
import { agentProject } from "./support.js";

const MAX = { authMethod: "claude.ai", subscriptionType: "max" };
const GATEWAY = "https://user:password@gateway.test/v1";

/** Whether the agent was given its key, and what the person was told. */
async function payment(profile, status, env, keys) {
  const key = profile.client === "claude" ? "ANTHROPIC_API_KEY" : "CODEX_API_KEY";
  const agent = await replay(profile, { status }, { env }, { ownEnv: { [key]: "a-key", ...keys } });
  return `${key in agent.env ? "given" : "withheld"}: ${agent.shown}`;
}

test("Claude Code's subscription pays before a key, unless the key is meant", async () => {
  for (const [expected, status, { profile, text, env, keys } = {}] of [
    [/^withheld.*by your Claude max subscription\. .*pays: api_key/, MAX],
    [/^withheld/, MAX, { env: { ANTHROPIC_BASE_URL: "https://api.anthropic.com" } }],
    [/^withheld.*subscription/, { authMethod: "oauth_token" }, { keys: { CLAUDE_CODE_OAUTH_TOKEN: "t" } }],
    [/^withheld/, MAX, { profile: { pays: "sign_in" }, env: { ANTHROPIC_BASE_URL: GATEWAY } }],
    [/^withheld/, undefined, { profile: { pays: "sign_in" } }],
    [/^given.*by ANTHROPIC_API_KEY, at API prices/, MAX, { profile: { pays: "api_key" } }],
    [/^given.*at API prices/, { authMethod: "none" }],
    [/^given.*at API prices/, undefined],
    [/^given.*at API prices/, MAX, { profile: { args: ["--bare"] } }],
    [/^given.*KEY, through gateway\.test\.$/m, MAX, { env: { ANTHROPIC_BASE_URL: GATEWAY } }],
    [/^given.*KEY, through gateway\.test\.$/m, MAX, { text: `Anthropic base URL: ${GATEWAY}` }],
    [/^given.*by your bedrock account\./, { authMethod: "third_party", apiProvider: "bedrock" }],
    [/^given.*by ANTHROPIC_AUTH_TOKEN\./, { authMethod: "oauth_token" }, { keys: { ANTHROPIC_AUTH_TOKEN: "t" } }],
  ]) {
    const printed = { "--json": JSON.stringify(status), "--text": text };
    assert.match(await payment({ client: "claude", ...profile }, printed, env, keys), expected);
  }
});

test("so does Codex's plan, unless it has another provider", async () => {
  const plan = { status: "Logged in using ChatGPT" };
  const CODEX_HOME = scratchFolder({ "config.toml": 'model_provider = "office"' });
  assert.match(await payment({ client: "codex" }, plan), /^withheld.*by your ChatGPT plan/);
  assert.match(await payment({ client: "codex" }, { status: "Not logged in" }), /^given.*by CODEX_API_KEY/);
  assert.match(await payment({ client: "codex" }, plan, { CODEX_HOME }), /^given.*by the provider/);
  assert.match(await payment({ client: "codex", args: ["--oss"] }, plan), /^given.*by the provider/);
});

test("a client that cannot say who pays is not given its key if it is signed in", async () => {
  const HOME = scratchFolder({
    ".claude.json": '{"oauthAccount": {"emailAddress": "a@example.test"}}',
    ".codex/auth.json": '{"tokens": {"access_token": "fake"}}',
  });
  for (const client of ["claude", "codex"]) {
    assert.match(await payment({ client }, {}, { HOME }), /^withheld.*pays: api_key/);
    assert.match(await payment({ client }, {}), /^given/);
  }
  assert.match(await payment({ client: "claude" }, {}, { HOME, ANTHROPIC_BASE_URL: GATEWAY }), /^given.*gateway\.test/);
  assert.match(await payment({ client: "codex" }, { status: "Not logged in" }, { HOME }), /^given/);
});

test("a run says first who pays, and a budget in dollars binds a subscription too", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }, { id: "b", agent: "metered" }] },
    settings: { agents: { metered: { client: "claude", pays: "api_key" } } },
    env: { AUTH_STATUS: JSON.stringify(MAX), ANTHROPIC_API_KEY: "a-key" },
  });
  const { stderr } = await project.carry("run", "flow.yaml", "--agent", "claude", "--budget-usd", "2");
  assert.match(stderr, /max subscription.*\n.*by ANTHROPIC_API_KEY, at API prices\.\nrun_/);
  const [first, second] = project.starts();
  assert.deepEqual([first.env.ANTHROPIC_API_KEY, second.env.ANTHROPIC_API_KEY], [undefined, "a-key"]);
  assert.ok(first.args.includes("--max-budget-usd"));
});

test("a project's settings are read as Claude Code reads them, also by a resume from another folder", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    script: { a: { error: 401 } },
    env: { AUTH_STATUS: JSON.stringify(MAX), ANTHROPIC_API_KEY: "a-key" },
  });
  await project.carry("run", "flow.yaml", "--agent", "claude", "--no-wait");
  const env = `"env": {"ANTHROPIC_BASE_URL": "${GATEWAY}"}`;
  for (const [text, key] of [
    [`\ufeff{${env}}`, "a-key"],
    [Buffer.from(`\ufeff{${env}}`, "utf16le"), "a-key"],
    [`{${env},}`, undefined],
    [`// Ours\n{${env}}`, undefined],
  ]) {
    writeFiles(project.cwd, { ".claude/settings.json": text });
    const { stderr } = await stepgate({ ...project, cwd: scratchFolder() }, "resume", "--all", "--no-wait");
    assert.match(stderr, key ? /by ANTHROPIC_API_KEY, through gateway/ : /by your Claude max subscription/);
    assert.equal(project.starts().at(-1).env.ANTHROPIC_API_KEY, key);
  }
});

test("a command cannot be told who pays", async () => {
  const settings = { agents: { mine: { command: ["x"], pays: "sign_in" } } };
  const project = agentProject({ workflow: { steps: [{ id: "a" }] }, settings });
  assert.match((await project.cli("run", "flow.yaml", "--agent", "mine")).stderr, /who pays only for claude and codex/);
});
