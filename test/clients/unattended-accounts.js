// What real accounts do to a started agent: their errors, and which of them pays.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { writeFiles } from "../support/scratch.js";
import { unattendedProject } from "./support/model-project.js";
import { CLIENTS } from "./support/options.js";

/** It has a single attempt. */
const ONE = [{ id: "work" }];
const invalid = (message, more) => ({ status: 400, error: { type: "invalid_request_error", message, ...more } });
const usedUp = (type) => ({
  status: 429,
  error: { type: "usage_limit_reached" },
  headers: { "x-codex-rate-limit-reached-type": type },
});

/** By the words in which the client tells of each. */
const ERRORS = {
  claude: {
    "specified API usage limits": invalid("You have reached your specified API usage limits."),
    "disabled organization": invalid("This organization has been disabled."),
  },
  codex: {
    "out of credits": usedUp("workspace_owner_credits_depleted"),
    "spend cap": usedUp("workspace_member_usage_limit_reached"),
    "blocked by Cloudflare": { status: 403, error: { message: "Cloudflare has blocked you." } },
  },
};
const TOO_LONG = {
  claude: invalid("prompt is too long: 300000 tokens > 200000 maximum"),
  codex: invalid("Your input exceeds the context window of this model.", { code: "context_length_exceeded" }),
};

async function isHeldUntilMended(project, words, mend) {
  const { code, status, run_id, stderr } = await project.run("flow.yaml", "--no-wait");
  assert.deepEqual([code, status], [3, "waiting"], stderr);
  assert.ok(stderr.includes(words), stderr);
  mend();
  assert.equal((await project.resume(run_id)).status, "completed");
  assert.deepEqual(await project.events(run_id, "stepFailed"), []);
}

for (const client of CLIENTS) {
  describe(`an account's errors: ${client}`, () => {
    const batchOf = (t, work) =>
      unattendedProject(
        t,
        { client },
        {
          inputs: { task: {} },
          steps: [{ id: "work", instruction: "Do {{inputs.task}}" }],
          script: { work },
          files: { "tasks.txt": "first\nsecond\nthird\n" },
        },
      );
    const statusesOf = async (project) =>
      (await project.run("flow.yaml", "--each", "tasks.txt", "--no-wait")).results.map(({ status }) => status);

    for (const [words, error] of Object.entries(ERRORS[client])) {
      test(`"${words}" holds the step`, async (t) => {
        const script = { work: () => error };
        await isHeldUntilMended(await unattendedProject(t, { client }, { steps: ONE, script }), words, () => {
          script.work = [];
        });
      });
    }

    const [[words, error]] = Object.entries(ERRORS[client]);
    test("one in mid-conversation holds it too, and the conversation goes on", async (t) => {
      const script = { work: ({ results }) => (results.length > 0 ? error : { shell: "git log --oneline" }) };
      const project = await unattendedProject(t, { client }, { steps: ONE, script });
      await isHeldUntilMended(project, words, () => {
        script.work = [];
      });
      assert.match(JSON.stringify(project.turnsOf("work").at(-1).messages), /git log --oneline/);
    });

    test("one that meets every run holds the batch", async (t) => {
      assert.deepEqual(await statusesOf(await batchOf(t, () => error)), ["waiting", "waiting", "queued"]);
    });

    test("prompts that are too long hold only their own runs", async (t) => {
      const project = await batchOf(t, ({ prompt }) => (prompt.includes("third") ? undefined : TOO_LONG[client]));
      assert.deepEqual(await statusesOf(project), ["waiting", "waiting", "completed"]);
    });
  });
}

if (CLIENTS.includes("claude")) {
  const user = { client: "claude" };
  const SIGN_IN = {
    ".claude/.credentials.json": JSON.stringify({
      claudeAiOauth: {
        accessToken: "dummy-sign-in",
        refreshToken: "dummy-refresh",
        expiresAt: Date.UTC(2100, 0),
        scopes: ["user:inference", "user:profile"],
        subscriptionType: "max",
      },
    }),
  };

  test("Claude Code without AWS credentials holds the step", async (t) => {
    const project = await unattendedProject(t, user, { steps: ONE });
    Object.assign(project.env, {
      CLAUDE_CODE_USE_BEDROCK: "1",
      ANTHROPIC_BEDROCK_BASE_URL: project.env.ANTHROPIC_BASE_URL,
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
    });
    await isHeldUntilMended(
      project,
      "Could not load AWS credentials",
      () => delete project.env.CLAUDE_CODE_USE_BEDROCK,
    );
  });

  test("Claude Code is not given a schema with a name that its API refuses", async (t) => {
    const output_schema = { type: "object", properties: { "first name": { type: "string" } } };
    const project = await unattendedProject(t, user, {
      description: "Asks",
      blocks: [{ id: "ask", type: "Agent", inputs: { agent: "claude", prompt: "Who?", output_schema } }],
      outputs: { who: { value: "{{blocks.ask.outputs.reply}}" } },
      script: { outside: () => ({ say: '{"first name": "Ada"}' }) },
    });
    assert.match(await project.cli("run", "flow.yaml"), /Ada/);
    assert.doesNotMatch(JSON.stringify(project.turnsOf("outside").map(({ body }) => body.tools)), /first name/);
  });

  for (const [pays, notice, header, credential] of [
    [undefined, /by ANTHROPIC_API_KEY, through 127/, "x-api-key", "dummy-anthropic-key"],
    ["sign_in", /by your Claude max subscription, through 127/, "authorization", "Bearer dummy-sign-in"],
  ]) {
    test(`Claude Code gives a gateway ${credential} with pays: ${pays}`, async (t) => {
      const project = await unattendedProject(t, user, { steps: ONE, agents: { claude: { pays } } });
      writeFiles(project.home, SIGN_IN);
      assert.match((await project.run("flow.yaml")).stderr, notice);
      const [{ headers }] = project.turnsOf("work");
      const sent = ["x-api-key", "authorization"].flatMap((name) => (headers[name] ? [name, headers[name]] : []));
      assert.deepEqual(sent, [header, credential]);
    });
  }

  test("Claude Code's subscription pays, unless its settings or the project's name a gateway", async (t) => {
    const project = await projectThatOnlyTells(t, user);
    const gateway = JSON.stringify({ env: { ANTHROPIC_BASE_URL: project.env.ANTHROPIC_BASE_URL } });
    delete project.env.ANTHROPIC_BASE_URL;
    assert.match(await project.notice(), /by ANTHROPIC_API_KEY, at API prices/);
    writeFiles(project.home, SIGN_IN);
    assert.match(await project.notice(), /by your Claude max subscription\. To use ANTHROPIC_API_KEY/);
    for (const folder of [project.home, project.cwd]) {
      writeFiles(folder, { ".claude/settings.json": gateway });
      assert.match(await project.notice(), /by ANTHROPIC_API_KEY, through 127/);
      writeFiles(folder, { ".claude/settings.json": "{}" });
    }
  });
}

if (CLIENTS.includes("codex")) {
  const user = { client: "codex" };
  const claims = { exp: Date.UTC(2100, 0) / 1000, "https://api.openai.com/auth": { chatgpt_plan_type: "pro" } };
  const id_token = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.dummy`;
  const tokens = { id_token, access_token: "dummy-sign-in", refresh_token: "dummy-refresh", account_id: "dummy" };
  const SIGN_IN = { ".codex/auth.json": JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date() }) };

  test("Codex waits by itself for flex capacity", async (t) => {
    const script = { work: [{ status: 429, error: { type: "resource_unavailable", code: "flex_unavailable" } }] };
    const project = await unattendedProject(t, user, { steps: ONE, script });
    const { status, stderr } = await project.run("flow.yaml", "--no-wait");
    assert.equal(status, "completed");
    assert.match(stderr, /Flex capacity unavailable.*It tries again at/);
  });

  test("Codex's plan pays, unless its settings name a provider", async (t) => {
    const project = await projectThatOnlyTells(t, user);
    project.env.CODEX_API_KEY = "dummy-codex-key";
    writeFiles(project.home, SIGN_IN);
    assert.match(await project.notice(), /by the provider in its settings/);
    const settings = readFileSync(join(project.home, ".codex/config.toml"), "utf8");
    writeFiles(project.home, { ".codex/config.toml": settings.replace(/^model_provider = .*/m, "") });
    assert.match(await project.notice(), /by your ChatGPT plan\. To use CODEX_API_KEY/);
  });
}

/** Its run fails before the client's step, so a client that is not led to the scripted model asks no other. */
async function projectThatOnlyTells(t, user) {
  const project = await unattendedProject(t, user, {
    steps: [{ id: "stop", agent: "failing" }, ...ONE],
    agents: { failing: { command: ["false"] } },
  });
  return { ...project, notice: async () => (await project.run("flow.yaml")).stderr };
}
