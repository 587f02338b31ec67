// Agents of the Agent Client Protocol, through a small real one. test/clients/acp.js tries the real clients.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { replyIn } from "../../src/clients/acp/words.ts";
import { checkProfiles } from "../../src/workflow/profiles.ts";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/scratch.js";
import { replay } from "./stand-in.js";
import { agentProject, allEnded, ofType } from "./support.js";

const AGENT = fileURLToPath(new URL("acp-agent.js", import.meta.url));
const ACP = { client: "acp", command: [process.execPath, AGENT] };
const CONVERSATION = { session: "old", tokens: 500, usd: 0.25 };
/** Holds nothing else, so the machine's own clients cannot be found. */
const PATH = scratchFolder();
for (const name of ["gemini", "opencode", "copilot"])
  writeFileSync(join(PATH, name), `#!/bin/sh\nexec '${process.execPath}' '${AGENT}' "$@"\n`, { mode: 0o755 });

const runs = (command) => ({ kind: "execute", rawInput: { command } });
const reports = (status, output) => [{ say: JSON.stringify({ status, output }) }];
const costs = (amount) => ({
  update: { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency: "USD" } },
});
const USAGE = { end: { usage: { totalTokens: 1110, inputTokens: 1100, outputTokens: 10, cachedReadTokens: 1000 } } };
const causeOf = ({ ending }) => ending.obstacle?.cause ?? ending.kind;

function scripted(script) {
  const log = join(scratchFolder({ log: "" }), "log");
  const sent = (method) =>
    readFileSync(log, "utf8")
      .split("\n")
      .flatMap((line) => (line ? JSON.parse(line) : []))
      .filter((each) => each.method === method);
  return { env: { ACP_SCRIPT: JSON.stringify(script), ACP_LOG: log }, sent };
}

async function talk(script, { profile = ACP, ...request } = {}, how = {}) {
  const { env, sent } = scripted(script);
  const agent = await replay(profile, {}, { commands: ["npm test"], ...request, env: { ...env, PATH } }, how);
  return { ...agent, sent, answers: sent("answer").map(({ chosen }) => chosen), started: sent("start")[0] };
}

test("its reply is what it said after its last tool, and each request is answered for once only", async () => {
  const pending = { sessionUpdate: "tool_call", toolCallId: "t1", title: "bash", ...runs("npm test") };
  const turn = [
    { say: "Testing." },
    { update: pending },
    { ask: { toolCallId: "t1" } },
    { ask: runs("npm test; stepgate approve") },
    { ask: runs("npm test -- a"), kinds: ["allow_always", "reject_always"] },
    { ask: { kind: "edit", locations: [{ path: "a" }], content: [{ type: "diff", path: "../b", newText: "" }] } },
    ...[{ say: "Do" }, { say: "ne." }, costs(0.5), USAGE],
  ];
  const servers = [{ name: "notes", url: "http://localhost/mcp/notes", token: "a-secret" }];
  const offers = { loadSession: true, mcpCapabilities: { http: true } };
  const agent = await talk({ turns: [turn], offers }, { servers, prompt: "/logout" });
  assert.deepEqual(agent.ending, { kind: "replied", reply: "Done." });
  assert.deepEqual(agent.answers, ["allow_once", "reject_once", "cancelled", "reject_once"]);
  const denied = ["Shell: npm test; stepgate approve", "Shell: npm test -- a", "Edit: a, ../b"];
  const { durationMs, ...call } = agent.call;
  assert.deepEqual(call, { client: "acp", session: "s0", tokens: 110, usd: 0.5, denied });
  assert.equal(agent.shown, ["Testing.", "Shell: npm test", ...denied, "Done."].join("\n"));
  assert.deepEqual([agent.sessions, agent.tokens], [["s0"], [110]]);
  assert.match(agent.sent("session/prompt")[0].prompt[0].text, /^\w.*\n\/logout$/s, "A prompt is never a command.");
  assert.equal(agent.sent("session/new")[0].mcpServers[0].headers[0].value, "Bearer a-secret");
});

test("a conversation is resumed or loaded, and what is replayed is neither shown nor charged", async () => {
  const turns = [[{ say: "Again." }, costs(0.75)]];
  const loaded = await talk({ turns }, { conversation: CONVERSATION });
  assert.deepEqual([loaded.shown, loaded.call.session, loaded.call.usd], ["Again.", "old", 0.5]);
  const counted = async (profile) =>
    (await talk({ turns: [[{ say: "Again." }, USAGE]] }, { profile, conversation: { ...CONVERSATION, tokens: 100 } }))
      .call.tokens;
  assert.deepEqual([await counted(ACP), await counted({ client: "copilot" })], [10, 110]);
  const resumed = await talk({ offers: { sessionCapabilities: { resume: {} } } }, { conversation: CONVERSATION });
  assert.equal(resumed.sent("session/resume")[0].sessionId, "old");
  assert.equal((await talk({ offers: {} })).call.session, undefined, "There is none to continue.");
});

test("a failure costs an attempt only if it is the model's", async () => {
  const [signedOut, lost, begins] = [[-32000, "Sign in"], [-32603, "Internal error"], { say: "Looking." }];
  const cases = [
    ["sign_in", { refuses: { "session/new": signedOut } }],
    ["rate_limit", { turns: [[begins, { error: [429, "Slow down"] }]] }],
    ["no_answer", { turns: [[begins, { error: [-32603, "No credit"] }]] }],
    ["no_answer", { turns: [[{ exit: 3 }]] }],
    ["no_answer", { turns: [[]] }],
    ["no_answer", { answers: { "session/new": null } }],
    ["failed", { turns: [[begins, { exit: 3 }]] }],
    ["failed", { turns: [[begins, { end: { stopReason: "max_tokens" } }]] }],
    ["conversationLost", { refuses: { "session/load": lost } }, { conversation: CONVERSATION }],
    ["sign_in", { refuses: { "session/load": lost, "session/new": signedOut } }, { conversation: CONVERSATION }],
    ["cannot_start", {}, { profile: { client: "opencode" }, cwd: "/no/such/folder" }],
    ["cannot_start", {}, { servers: [{ name: "notes", url: "http://localhost" }] }],
    ["cannot_start", {}, { profile: { ...ACP, model: "large" } }],
    ["cannot_start", {}, { profile: { client: "acp", command: ["no-such-agent"] } }],
  ];
  for (const [cause, script, request] of cases)
    assert.equal(causeOf(await talk(script, request)), cause, JSON.stringify([script, request]));
});

test("an agent that opens no conversation is not waited for", async (t) => {
  const { env, sent } = scripted({ answers: { initialize: "never" } });
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const talking = replay(ACP, {}, { env }, { timeoutMs: 3_600_000 });
  const polling = setInterval(() => sent("initialize").length > 0 && t.mock.timers.tick(180_000), 20);
  t.after(() => clearInterval(polling));
  assert.match((await talking).ending.obstacle.reason, /opened no conversation/);
});

test("logs, a flood and figures that are none do not spoil a run", async () => {
  const logs = [0, 1, 2].map((id) => ({ print: [{ id, msg: "A log" }] }));
  const turn = [...logs, { print: ["x".repeat(200), 50_000] }, ...reports("success", "Done"), { end: { usage: {} } }];
  const { env, sent } = scripted({ turns: [turn] });
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 1 }] },
    settings: { agents: { mine: ACP } },
    env,
  });
  const { code, stderr } = await project.carry("run", "flow.yaml", "--agent", "mine", "--no-wait");
  assert.equal(code, 0, stderr);
  assert.equal(sent("start").length, 1);
  assert.doesNotMatch(stderr, /NaN|unknown request|Invalid message/);
});

test("an agent is not told to go on once its money is spent", async () => {
  const agent = await talk({ turns: [[{ ask: runs("curl x") }, costs(2)]] }, { mostUsd: 1 });
  assert.deepEqual([agent.ending.kind, agent.sent("session/prompt").length], ["outOfMoney", 1]);
});

test("Gemini CLI names a command in its title, and counts each turn apart", async () => {
  const inFolder = (text) => [{ type: "content", content: { type: "text", text } }];
  const asks = [
    { kind: "execute", title: "npm test", content: inFolder("[in web] (Tests)") },
    { kind: "execute", title: "touch config", content: inFolder("[in .git]") },
  ];
  const turns = [
    [...asks.map((ask) => ({ ask })), USAGE],
    [{ say: "Done." }, USAGE],
  ];
  const ownEnv = { GEMINI_API_KEY: "its own", OPENAI_API_KEY: "another's" };
  const agent = await talk({ turns }, { profile: { client: "gemini", model: "pro" } }, { ownEnv });
  assert.deepEqual([agent.answers, agent.call.tokens], [["allow_once", "reject_once"], 220]);
  assert.deepEqual(agent.started.args, ["--acp", "--approval-mode", "default", "--model", "pro"]);
  assert.deepEqual([agent.started.env.GEMINI_API_KEY, agent.started.env.OPENAI_API_KEY], ["its own", undefined]);
});

test("Copilot is told to go on after a refusal, and its own words are not the model's", async () => {
  const profile = { client: "copilot" };
  const turns = [
    [{ ask: runs("curl x") }, { say: "Info: Operation cancelled by user" }, USAGE],
    [{ say: "It threw " }, { say: "Error: 500" }, USAGE],
  ];
  const agent = await talk({ turns }, { profile });
  assert.deepEqual([agent.ending.reply, agent.call.tokens], ["It threw Error: 500", 110]);
  const say = "Error: Retried 5 times (total wait: 403.00 seconds) Last error: 429 Slow down";
  assert.equal(causeOf(await talk({ turns: [[{ say }]] }, { profile })), "rate_limit");
});

test("OpenCode is made to ask, keeps what the user denies, and uses no model but the one that was named", async () => {
  const profile = { client: "opencode" };
  const configOptions = [{ id: "m", name: "M", category: "model", type: "select", currentValue: "a", options: [] }];
  const permission = { "*": "allow", bash: { "rm *": "deny", "rm a": "allow" }, "web*": "deny" };
  const settings = { model: "b", permission };
  const agent = await talk({ configOptions, settings }, { profile, isReadOnly: true });
  const ours = {
    "edi?": "deny",
    "bas?": { "*": "ask", "rm *": "deny", "rm a": "ask" },
    "webfetc?": { "*": "deny" },
    "websearc?": { "*": "deny" },
    "tas?": "deny",
  };
  assert.equal(agent.started.env.OPENCODE_PERMISSION, JSON.stringify({ ...permission, ...ours }));
  assert.deepEqual([agent.sent("session/set_config_option")[0].value, agent.call.model], ["b", "b"]);

  const refuses = { "session/set_config_option": [-32602, "Model not found"] };
  for (const [script, pattern] of [
    [{}, /did not tell its settings/],
    [{ settings: {} }, /a model of its own choice/],
    [{ settings, refuses }, /Model not found.*api_keys/],
  ]) {
    const { ending, sent } = await talk({ configOptions, ...script }, { profile });
    assert.match(ending.obstacle.reason, pattern);
    assert.deepEqual(sent("session/prompt"), []);
  }
});

test("an agent gets another client's key only if its profile names it", async () => {
  const ownEnv = { OPENAI_API_KEY: "a", ANTHROPIC_API_KEY: "b", GEMINI_API_KEY: "c", OPENCODE_API_KEY: "d" };
  const keysOf = async (profile) => {
    const { started } = await talk({ settings: { model: "m" } }, { profile }, { ownEnv });
    return Object.keys(ownEnv).filter((name) => name in started.env);
  };
  assert.deepEqual(await keysOf(ACP), []);
  assert.deepEqual(await keysOf({ client: "opencode" }), ["OPENCODE_API_KEY"]);
  assert.deepEqual(await keysOf({ ...ACP, apiKeys: ["OPENAI_API_KEY"] }), ["OPENAI_API_KEY"]);
});

test("an agent that is stopped goes with all that it started", async () => {
  const stop = new AbortController();
  const agent = await talk({ turns: [[{ hang: true }]] }, {}, { signal: stop.signal, onShow: () => stop.abort() });
  assert.deepEqual([agent.ending.kind, agent.call.session], ["stopped", "s0"]);
  await allEnded(agent.sent("hang")[0].pids);
});

test("a report is found after a few words, fenced or not", () => {
  const report = '{\n  "output": {\n    "a": 1\n  }\n}';
  for (const said of [report, `Done.\n\n${report}\n`, `Done.\n\`\`\`json\n${report}\n\`\`\``])
    assert.equal(replyIn(said, { shape: {} }), report);
  for (const said of [`[\n${report}\n]`, `${report}\nOr maybe not.`]) assert.equal(replyIn(said, { shape: {} }), said);
  assert.equal(replyIn(`Use\n${report}`, {}), `Use\n${report}`);
});

test("a profile that its client cannot honour is refused", () => {
  const faultsOf = (mine) => checkProfiles({ mine }).map(({ message }) => message);
  assert.deepEqual(
    faultsOf({ ...ACP, read_only: true, model: "m", api_keys: "OPENAI_API_KEY", allowed_tools: "Bash(npm run *)" }),
    [],
  );
  for (const [profile, pattern] of [
    [{ client: "acp" }, /needs a command/],
    [{ client: "gemini", command: ["x"] }, /must be acp or left out/],
    [{ client: "copilot", denied_tools: "Read" }, /cannot enforce/],
    [{ client: "opencode", allowed_tools: "Bash" }, /only commands/],
    [{ ...ACP, allowed_tools: "Bash(*)" }, /only commands/],
    [{ ...ACP, api_keys: "WORKFLOWS_ADMIN_TOKEN" }, /not one of the models' keys/],
    [{ client: "gemini", mcp_servers: "notes" }, /--skip-trust/],
  ])
    assert.match(faultsOf(profile).join(), pattern);
});

test("a run's agent asks a question, outlives no crash, and goes on in its conversation", async (t) => {
  const mends = [{ ask: runs("grep -q 2 count") }, { write: ["count", "2"] }, ...reports("success", "Counted")];
  const { env, sent } = scripted({ turns: [reports("question", "How many?"), [{ hang: true }], mends] });
  const project = agentProject({
    workflow: { steps: [{ id: "count", verify: "grep -q 2 count" }] },
    settings: { agents: { mine: ACP } },
    env,
  });
  const { code, id, stderr } = await project.carry("run", "flow.yaml", "--agent", "mine", "--no-wait");
  assert.equal(code, 3, stderr);
  await project.cli("answer", id, "count", "Two, please");
  const carrier = project.begin(t, "resume", id);
  const { pids } = await eventually(() => sent("hang")[0]);
  await carrier.kill();
  await allEnded(pids);

  assert.equal((await project.carry("resume", id)).results[0].status, "completed");
  const [, answered] = sent("session/prompt");
  assert.equal(answered.sessionId, "s0");
  assert.match(answered.prompt[0].text, /Two, please/);
  assert.equal(sent("answer")[0].chosen, "allow_once");
  assert.deepEqual(ofType(await project.history(id), "stepFailed"), []);
});
