import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { faultsOf, howToOpen, meteringOf, programOf } from "../../src/clients/start/clients.ts";
import { LIMITS } from "../../src/workflow/limits.ts";
import { scratchFolder } from "../support/scratch.js";
import { replay } from "./stand-in.js";

const CLAUDE = { client: "claude" };
const CODEX = { client: "codex" };
const SHAPE = { type: "object", properties: { status: { type: "string" } } };
const SERVERS = [{ name: "memory", url: "http://localhost/mcp/memory", token: "a-secret" }];

const spent = ({ call: { durationMs, ...rest } }) => rest;
const causeOf = ({ ending }) => ending.obstacle?.cause ?? ending.kind;
/** Stops the agent once it has shown these words. */
function stopAt(words) {
  const controller = new AbortController();
  return { signal: controller.signal, onShow: (shown) => shown.includes(words) && controller.abort() };
}

describe("Claude Code", () => {
  const INIT = { type: "system", subtype: "init", session_id: "s1", model: "opus" };
  const usage = { input_tokens: 100, cache_read_input_tokens: 5000, cache_creation_input_tokens: 1000 };
  const message = (id, block) => ({ type: "assistant", message: { id, content: [block], usage } });
  const says = (text) => message("m1", { type: "text", text });
  const RUNS_TESTS = message("m1", { type: "tool_use", id: "t1", name: "Bash", input: { command: "npm test" } });
  const DENIAL = { type: "system", subtype: "permission_denied", tool_name: "Bash", tool_use_id: "t1" };
  const result = (more) => ({
    type: "result",
    subtype: "success",
    is_error: false,
    result: "Done.",
    total_cost_usd: 0.3,
    modelUsage: {
      opus: { inputTokens: 100, cacheReadInputTokens: 5000, cacheCreationInputTokens: 1000, outputTokens: 10 },
      haiku: { inputTokens: 50, cacheReadInputTokens: 0, cacheCreationInputTokens: 0, outputTokens: 5 },
    },
    ...more,
  });
  const FREE = { total_cost_usd: 0, modelUsage: {} };
  const failure = (error, api_error_status, text, terminal_reason) => [
    { type: "assistant", error, message: { content: [{ type: "text", text }] } },
    result({ ...FREE, is_error: true, api_error_status, terminal_reason, result: text }),
  ];
  const DONE = { events: [INIT, result()] };

  test("gives its shaped report, what it spent and what it was denied", async () => {
    const permission_denials = [{ tool_name: "Bash", tool_input: { command: "npm test" } }];
    const last = result({ structured_output: { status: "a\u2028b" }, permission_denials });
    const events = ["Not JSON", "null", INIT, says("Testing."), RUNS_TESTS, DENIAL, INIT, last];
    const agent = await replay(CLAUDE, { events }, { shape: SHAPE });
    assert.deepEqual(agent.ending, { kind: "replied", reply: { status: "a\u2028b" } });
    const call = { client: "claude", model: "opus", session: "s1", tokens: 1165, usd: 0.3 };
    assert.deepEqual(spent(agent), { ...call, denied: ["Bash: npm test"] });
    assert.equal(agent.shown, "Testing.\nBash: npm test\n");
    assert.deepEqual(agent.sessions, ["s1"]);
    assert.deepEqual([...new Set(agent.tokens)], [1100, 1165]);
    assert.deepEqual(JSON.parse(agent.option("--json-schema")), SHAPE);
  });

  test("a continued conversation is charged for this call alone", async () => {
    const continued = (usd) => replay(CLAUDE, DONE, { conversation: { session: "s1", tokens: 1000, usd } });
    const agent = await continued(0.1);
    assert.equal(agent.option("--resume"), "s1");
    assert.deepEqual([agent.call.tokens, agent.call.usd], [165, 0.2]);
    assert.equal((await continued(0.1 + 0.2)).call.usd, 0);
    assert.equal((await continued(5)).call.usd, 0.3, "A total that has fallen was begun again.");
  });

  test("each failure of the service has its cause", async () => {
    for (const [cause, ...told] of [
      ["rate_limit", "rate_limit", 429, "API Error: Request rejected (429)"],
      ["rate_limit", "server_error", 529, "API Error: 529"],
      ["rate_limit", "server_error", null, "API Error: Connection refused"],
      ["sign_in", "authentication_failed", 401, "Failed to authenticate."],
      ["sign_in", "authentication_failed", null, "Not logged in · Please run /login"],
      ["sign_in", "billing_error", 400, "Credit balance is too low"],
      ["no_answer", "model_not_found", 404, "There's an issue with the selected model."],
      ["bad_request", "invalid_request", 400, "Prompt is too long", "prompt_too_long"],
      ["no_answer", "unknown", 400, "API Error: 400 Words that nobody has seen before."],
      ["no_answer", "a_new_kind", null, "API Error: Could not load AWS credentials"],
    ]) {
      const agent = await replay(CLAUDE, { events: [INIT, ...failure(...told)], code: 1 });
      const { reason } = agent.ending.obstacle;
      assert.equal(causeOf(agent), cause, reason);
      assert.ok(reason.includes(told[2]), reason);
      assert.equal(reason.includes("claude auth login"), cause === "sign_in");
    }
  });

  test("once the model has answered, only what the service or the account did is free", async () => {
    for (const [cause, last] of [
      ["no_answer", failure("unknown", 400, "You have reached your specified API usage limits.")],
      ["failed", failure("invalid_request", 400, "Prompt is too long", "prompt_too_long")],
      ["failed", [result({ subtype: "error_max_turns", is_error: true })]],
      ["failed", []],
    ])
      assert.equal(causeOf(await replay(CLAUDE, { events: [INIT, RUNS_TESTS, ...last], code: 1 })), cause);
  });

  test("words of its own are no reply", async () => {
    const own = { type: "assistant", message: { model: "<synthetic>", content: [{ type: "text", text: "No." }] } };
    assert.equal(
      causeOf(await replay(CLAUDE, { events: [INIT, own, result({ ...FREE, result: "No." })] })),
      "no_answer",
    );
  });

  test("a used-up plan says until when, also as an ordinary message", async () => {
    const until = "2100-01-01T00:00:00.000Z";
    const rate_limit_info = { status: "rejected", resetsAt: Date.parse(until) / 1000 };
    const words = "You've hit your 5-hour limit · resets 12:33pm (UTC)";
    for (const last of [failure("rate_limit", 429, words), [result({ ...FREE, result: words })]]) {
      const { ending } = await replay(CLAUDE, { events: [INIT, { rate_limit_info }, ...last] });
      assert.deepEqual([ending.obstacle.cause, ending.obstacle.until], ["rate_limit", until]);
    }
    const { ending } = await replay(CLAUDE, { events: [INIT, says(words), result({ result: words })] });
    assert.deepEqual(ending, { kind: "replied", reply: words }, "The model's own words are a reply.");
  });

  test("tells a spent budget, a lost conversation, a lost server and a crash apart", async () => {
    const fails = (subtype, error) => ({ type: "result", subtype, is_error: true, errors: [error] });
    const broke = await replay(CLAUDE, { events: [fails("error_max_budget_usd", "Reached")] }, { mostUsd: 0.5 });
    assert.deepEqual([causeOf(broke), broke.option("--max-budget-usd")], ["outOfMoney", "0.5"]);
    const lost = fails("error_during_execution", "No conversation found with session ID: s1");
    assert.equal(causeOf(await replay(CLAUDE, { events: [lost], code: 1 })), "conversationLost");
    const events = [{ ...INIT, mcp_servers: [{ name: "memory", status: "failed" }] }, result()];
    assert.equal(causeOf(await replay(CLAUDE, { events, hangs: true }, { servers: SERVERS })), "cannot_start");
    assert.equal(causeOf(await replay(CLAUDE, { events })), "replied", "The user's own servers are not our affair.");
    const { ending } = await replay(CLAUDE, { events: [INIT], stderr: "Out of memory\n", code: 2 });
    assert.deepEqual(ending.obstacle, { cause: "no_answer", reason: "Claude Code exited with code 2: Out of memory." });
  });

  test("once stopped, it gives what was known by then", async () => {
    const events = [INIT, RUNS_TESTS, DENIAL, says("Thinking.")];
    const agent = await replay(CLAUDE, { events, hangs: true }, {}, stopAt("Thinking."));
    assert.deepEqual(agent.ending, { kind: "stopped" });
    const known = { client: "claude", model: "opus", session: "s1", tokens: 1100, denied: ["Bash: npm test"] };
    assert.deepEqual(spent(agent), known);
  });

  test("its report stands if it does not exit, and after a line that is too long to keep", async () => {
    const { ending, shown } = await replay(CLAUDE, { events: [says("x".repeat(17e6)), result()], hangs: true });
    assert.deepEqual([ending, shown], [{ kind: "replied", reply: "Done." }, ""]);
  });

  test("may run its commands and use its servers, within the profile's limits", async () => {
    const profile = { ...CLAUDE, model: "sonnet", allowedTools: ["WebFetch"], deniedTools: ["Agent"], args: ["--x"] };
    const commands = ["cd web && npm test", 'node -e "f(1, 2)"', "ruff src/*.py", "cat list | sh"];
    const agent = await replay(profile, DONE, { commands, servers: SERVERS });
    const { allow, deny } = agent.option("--settings").permissions;
    assert.deepEqual(allow, [
      ...["Bash(cd web && npm test)", "Bash(cd web *)", "Bash(npm test *)"],
      ...['Bash(node -e "f\\(1, 2\\)")', 'Bash(node -e "f\\(1, 2\\)" *)', "Bash(ruff src/\\\\*.py *)"],
      ...["Bash(cat list | sh)", "Bash(cat list *)", "Bash(sh)", "mcp__memory", "WebFetch"],
    ]);
    assert.ok(deny.includes("Agent") && !deny.includes("Edit"));
    assert.deepEqual([agent.option("--permission-mode"), agent.option("--model")], ["acceptEdits", "sonnet"]);
    assert.equal(agent.args.at(-1), "--x");
    assert.equal(agent.option("--mcp-config").mcpServers.memory.headers.Authorization, "Bearer a-secret");
    assert.doesNotMatch(agent.args.join(" "), /a-secret/);
    assert.deepEqual(readdirSync(agent.scratch), []);
  });

  test("a reader has no tools that edit", async () => {
    const { option } = await replay(CLAUDE, DONE, { isReadOnly: true });
    assert.equal(option("--permission-mode"), "dontAsk");
    assert.ok(["Edit", "Write"].every((tool) => option("--settings").permissions.deny.includes(tool)));
  });

  test("its prompt stays text", async () => {
    const { message, client_composed } = JSON.parse((await replay(CLAUDE, DONE, { prompt: "/cost @x" })).input);
    assert.deepEqual([message.content, client_composed], ["/cost @x", true]);
  });

  test("a shape that it cannot take is left to the prompt", async () => {
    const refuses = { flag: "--json-schema", saying: "Error: --json-schema is not a valid JSON Schema: strict mode" };
    for (const [shape, printed] of [
      [{ type: "array" }, DONE],
      [{ ...SHAPE, anyOf: [SHAPE] }, DONE],
      [{ ...SHAPE, description: "x".repeat(200_000) }, DONE],
      [{ type: "object", properties: { "first name": {} } }, DONE],
      [{ type: "object", properties: { list: { items: { properties: { ["x".repeat(65)]: {} } } } } }, DONE],
      [SHAPE, { ...DONE, refuses }],
    ]) {
      const { ending, option } = await replay(CLAUDE, printed, { shape });
      assert.deepEqual([ending.reply, option("--json-schema")], ["Done.", undefined]);
    }
  });
});

describe("Codex", () => {
  const STARTED = { type: "thread.started", thread_id: "t1" };
  const usage = {
    input_tokens: 18_300,
    cached_input_tokens: 15_000,
    cache_write_input_tokens: 3000,
    output_tokens: 30,
  };
  const COMPLETED = { type: "turn.completed", usage };
  const says = (text) => ({ type: "item.completed", item: { type: "agent_message", text } });
  const uses = (item, end) => [
    { type: "item.started", item: { ...item, status: "in_progress" } },
    { type: "item.completed", item: { ...item, status: "failed", ...end } },
  ];
  const failure = (message) => ({ events: [STARTED, { type: "turn.failed", error: { message } }], code: 1 });
  const DONE = { events: [STARTED, says("Done."), COMPLETED] };

  test("gives its last message, what it spent and what it was denied", async () => {
    const events = [
      STARTED,
      says("unexpected status 429"),
      ...uses({ type: "command_execution", command: "npm test" }, { exit_code: 1 }),
      ...uses({ type: "command_execution", command: "git push" }, { exit_code: null }),
      ...uses({ type: "file_change", changes: [{ path: "/etc/x" }] }),
      says("{}"),
      COMPLETED,
    ];
    const agent = await replay({ ...CODEX, model: "gpt" }, { events }, { shape: {}, strictShape: SHAPE });
    assert.deepEqual(agent.ending, { kind: "replied", reply: "{}" });
    const denied = ["Shell: git push", "Edit: /etc/x"];
    assert.deepEqual(spent(agent), { client: "codex", model: "gpt", session: "t1", tokens: 3330, denied });
    assert.equal(agent.shown, "unexpected status 429\nShell: npm test\nShell: git push\nEdit: /etc/x\n{}\n");
    assert.deepEqual([agent.sessions, agent.input], [["t1"], "Mend it."]);
    assert.deepEqual([agent.option("--sandbox"), agent.option("--output-schema")], ["workspace-write", SHAPE]);
  });

  test("a continued conversation keeps its options, and is charged for this call alone", async () => {
    const request = { isReadOnly: true, conversation: { session: "t1", tokens: 3000, usd: 0 } };
    const { args, option, call } = await replay({ ...CODEX, args: ["--add-dir", "x"] }, DONE, request);
    assert.deepEqual(args.slice(-4), ["--add-dir", "x", "resume", "t1"]);
    assert.deepEqual([option("--sandbox"), call.tokens], ["read-only", 330]);
    const stderr = "Error: thread/resume failed: no rollout found for thread id t1";
    assert.equal(causeOf(await replay(CODEX, { stderr, code: 1 }, request)), "conversationLost");
  });

  test("a profile may choose the sandbox", async () => {
    const { args } = await replay({ ...CODEX, args: ["-s", "read-only"] }, DONE);
    assert.ok(!args.includes("--sandbox"));
  });

  test("each failure of the service has its cause", async () => {
    for (const [message, cause] of Object.entries({
      "exceeded retry limit, last status: 429 Too Many Requests": "rate_limit",
      "unexpected status 503 Service Unavailable: no": "rate_limit",
      "We’re currently experiencing high demand, which may cause temporary errors.": "rate_limit",
      "Selected model is at capacity. Please try a different model.": "rate_limit",
      "unexpected status 401 Unauthorized: no": "sign_in",
      "Access blocked by Cloudflare. (status 403 Forbidden)": "sign_in",
      "Flex capacity unavailable.": "rate_limit",
      "unexpected status 400 Bad Request: No property named rate limit": "no_answer",
      "Words that nobody has seen before.": "no_answer",
    }))
      assert.equal(causeOf(await replay(CODEX, failure(message))), cause, message);
  });

  test("a failed turn is free even after an answer, and an exit is free only before one", async () => {
    const { events } = failure("Your workspace is out of credits.");
    assert.equal(causeOf(await replay(CODEX, { events: [says("Testing."), ...events], code: 1 })), "no_answer");
    const warning = { type: "item.completed", item: { type: "error", message: "No metadata for the model." } };
    const { obstacle } = (await replay(CODEX, { events: [STARTED, warning], stderr: "Bad config", code: 1 })).ending;
    assert.deepEqual(obstacle, { cause: "no_answer", reason: "Codex exited with code 1: Bad config." });
  });

  test("a shape that its service refuses is left to the prompt", async () => {
    const printed = { ...DONE, refuses: { flag: "--output-schema", saying: "No." } };
    const { ending, option } = await replay(CODEX, printed, { shape: SHAPE, strictShape: SHAPE });
    assert.deepEqual([ending.reply, option("--output-schema")], ["Done.", undefined]);
  });

  test("a used-up plan says until when", async () => {
    const { ending } = await replay(CODEX, failure("You’ve hit your usage limit. Try again at Jan 1st, 2100 1:33 PM."));
    assert.equal(ending.obstacle.until, new Date(2100, 0, 1, 13, 34).toISOString());
  });

  test("it is not left to wait for a network", async () => {
    const waits = { type: "error", message: "Reconnecting... waiting for network (Connection failed)" };
    assert.equal(causeOf(await replay(CODEX, { events: [STARTED, waits, waits, waits], hangs: true })), "rate_limit");
    assert.equal(causeOf(await replay(CODEX, { events: [waits, waits, ...DONE.events] })), "replied");
  });

  test("an exit in the middle of a turn is no reply", async () => {
    const { ending } = await replay(CODEX, { events: [STARTED, says("Done.")] });
    assert.deepEqual(ending, { kind: "failed", reason: "Codex exited without a reply." });
  });

  test("a server's token is not on its command line", async () => {
    const { args, env } = await replay(CODEX, DONE, { servers: SERVERS });
    const [, variable] = /gateway_memory\.bearer_token_env_var="(\w+)"/.exec(args.join(" "));
    assert.equal(env[variable], "a-secret");
    assert.doesNotMatch(args.join(" "), /a-secret/);
  });
});

describe("a command", () => {
  const node = (script) => ({ command: [process.execPath, "-e", script] });

  test("reads the prompt and prints its reply", async () => {
    const profile = { ...node("console.error(process.argv[1]); process.stdin.pipe(process.stdout)"), args: ["Hm"] };
    const agent = await replay(profile);
    assert.deepEqual([agent.ending, spent(agent)], [{ kind: "replied", reply: "Mend it." }, {}]);
    assert.ok(agent.shown.includes("Hm\n") && agent.shown.includes("Mend it."));
  });

  test("fails with the end of its errors", async () => {
    const { ending } = await replay(
      node(`console.log("Half"); console.error("x".repeat(1e5), "why"); process.exitCode = 3`),
    );
    assert.equal(ending.output, "Half\n");
    assert.match(ending.reason, /exited with code 3: x{1000,2000} why\nHalf$/);
  });

  test("fails with its errors though it has printed much else", async () => {
    const { ending } = await replay(node(`console.log("x".repeat(1e4)); console.error("why"); process.exitCode = 3`));
    assert.match(ending.reason, /exited with code 3: why\nx{2000}$/);
  });

  test("may print as much as an output can hold, and no more", async () => {
    const printing = (bytes) => `process.stdout.write("x".repeat(${bytes}));`;
    assert.equal((await replay(node(printing(LIMITS.outputBytes)))).ending.reply.length, LIMITS.outputBytes);
    const { ending } = await replay(node(`${printing(LIMITS.outputBytes + 1)} setInterval(() => {}, 1000)`));
    assert.match(ending.reason, /printed more than 2 MiB/);
  });

  test("is ended by its time limit, and not started once stopped", async () => {
    const waits = node("setInterval(() => {}, 1000)");
    assert.equal(causeOf(await replay(waits, {}, {}, { timeoutMs: 1 })), "timedOut");
    assert.equal(causeOf(await replay(waits, {}, {}, { signal: AbortSignal.abort() })), "stopped");
  });
});

test("what keeps a program from starting is named", async () => {
  const empty = scratchFolder({ "not-a-program": "" });
  for (const [profile, request, reason] of [
    [CLAUDE, { env: { PATH: empty } }, /"claude" was not found/],
    [{ command: [join(empty, "not-a-program")] }, {}, /not-a-program" cannot be started/],
    [CODEX, { cwd: join(empty, "gone") }, /gone, is not there/],
    [{ client: "newer" }, {}, /no client "newer"/],
  ]) {
    const { obstacle } = (await replay(profile, {}, request)).ending;
    assert.equal(obstacle.cause, "cannot_start");
    assert.match(obstacle.reason, reason);
  }
});

test("an agent gets its own client's credentials, and no trace of the conversation that Stepgate is in", async () => {
  const keys = { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "c", WORKFLOWS_TOKEN: "d" };
  const signedIn = { ...keys, CLAUDE_CODE_OAUTH_TOKEN: "b" };
  const markers = { CLAUDECODE: "1", CLAUDE_CODE_ENTRYPOINT: "cli", CODEX_SANDBOX: "seatbelt", CODEX_THREAD_ID: "t" };
  const env = { ...markers, CLAUDE_PLUGIN_ROOT: "p", RUN_ID: "r", CODEX_HOME: "h" };
  for (const [profile, ownEnv, credentials] of [
    [CLAUDE, keys, ["ANTHROPIC_API_KEY"]],
    [CLAUDE, signedIn, ["CLAUDE_CODE_OAUTH_TOKEN"]],
    [CODEX, signedIn, ["OPENAI_API_KEY"]],
    [{ command: ["claude"] }, signedIn, []],
  ]) {
    const given = (await replay(profile, {}, { env }, { ownEnv })).env;
    const passed = Object.keys({ ...ownEnv, ...env }).filter((name) => name in given);
    assert.deepEqual(passed, [...credentials, "RUN_ID", "CODEX_HOME"]);
  }
});

test("a limit that a client cannot enforce is a fault", () => {
  const limits = { model: "m", allowedTools: ["Read"], deniedTools: ["Bash"], mcpServers: ["memory"] };
  const faultyKeys = (profile) => faultsOf(profile).map(([key]) => key);
  assert.deepEqual(faultyKeys({ ...CLAUDE, ...limits }), []);
  assert.deepEqual(faultyKeys({ ...CLAUDE, args: ["--settings={}"] }), ["args"]);
  assert.deepEqual(faultyKeys({ ...CODEX, ...limits }), ["allowed_tools", "denied_tools"]);
  assert.deepEqual(faultyKeys({ command: ["x"], ...limits }), [
    "model",
    "allowed_tools",
    "denied_tools",
    "mcp_servers",
  ]);
  assert.deepEqual(faultyKeys({ command: ["x"], args: ["y"] }), []);
});

test("each client says what it is", () => {
  const profiles = [CLAUDE, CODEX, { command: ["node", "agent.js"] }];
  assert.deepEqual(profiles.map(programOf), ["claude", "codex", "node"]);
  assert.deepEqual(
    profiles.map((profile) => meteringOf(profile).reportsCost),
    [true, false, false],
  );
  assert.deepEqual(
    ["claude", "codex", "newer"].map((client) => howToOpen(client, "s1")),
    ["claude --resume s1", "codex resume s1", undefined],
  );
});
