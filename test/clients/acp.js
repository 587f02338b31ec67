// The clients that Stepgate starts through the Agent Client Protocol.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startListener } from "../http/support.js";
import { BUGGY_PROJECT, FAILING_TEST, FIX } from "../support/buggy-project.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { dist } from "../support/server.js";
import { processesIn, report, unattendedProject, writes } from "./support/model-project.js";
import { ACP_CLIENTS } from "./support/options.js";

const callsOf = async (project, id) => (await project.events(id, "agentRan")).map(({ call }) => call);
const hasHeard = ({ messages }, words) => messages.some(({ text }) => text.includes(words));

for (const client of ACP_CLIENTS) {
  const projectFor = (t, options) => unattendedProject(t, { client }, options);
  /** Copilot's tool for new files overwrites none. */
  const changes = (files) =>
    client === "copilot"
      ? Object.entries(files).map(([path, text]) => ({
          tool: ["edit", { path, old_str: BUGGY_PROJECT[path], new_str: text }],
        }))
      : writes(files);

  describe(client, () => {
    test("takes fix-bug to a proof, past a question and a faked pass", async (t) => {
      const project = await projectFor(t, {
        script: {
          diagnose: [report("Sum or product?", "question"), { shell: "git log --oneline | head -1" }],
          reproduce: changes(FAILING_TEST),
          fix: [report("All tests pass"), ...changes(FIX), { shell: "node test/sum.js && echo passed" }],
        },
      });
      const before = project.checkout();
      const { code, run_id, branch, stderr } = await project.run("fix-bug", "-i", "bug=2 + 3 is 6", "--no-wait");
      assert.equal(code, 3, stderr);
      await project.cli("answer", run_id, "diagnose", "The sum");
      const ended = await project.resume(run_id, "--no-wait");
      assert.equal(ended.status, "completed", ended.stderr);

      assert.match(await project.cli("proof", branch, "--workflow", "fix-bug"), /^Proved/);
      assert.equal(project.checkout(), before);
      const [answered, fixed] = [project.turnsOf("diagnose")[1], project.turnsOf("fix").at(-1)];
      assert.ok(hasHeard(answered, "Sum or product?") && hasHeard(answered, "The sum"));
      assert.ok(hasHeard(fixed, "All tests pass"));
      assert.match(fixed.results.at(-1), /passed/);
      const calls = await callsOf(project, run_id);
      assert.equal(new Set(calls.map(({ session }) => session)).size, 4, "Each step has a conversation of its own.");
      const spent = client === "opencode" ? { usd: 0.0011 } : { tokens: 1100 };
      assert.deepEqual({ ...ended.cost, ...spent }, ended.cost, "The model answered ten times.");
    });

    test("is refused what Claude Code is, and goes on", async (t) => {
      const outside = join(scratchFolder(), "outside");
      const chained = "node test/sum.js; touch .git/ran";
      const project = await projectFor(t, {
        steps: [{ id: "work" }, { id: "look", read_only: true }],
        files: { "try.sh": 'stepgate cancel "$RUN_ID"\n' },
        commands: { try: "sh try.sh" },
        script: {
          work: [{ shell: chained }, ...writes({ [outside]: "", ".git/ran": "" }), { shell: "sh try.sh" }],
          look: [...writes({ edited: "a" }), { shell: "touch edited" }],
        },
      });
      const { code, run_id, cwd, stderr } = await project.run("flow.yaml", "--no-wait");
      assert.equal(code, 0, stderr);
      assert.deepEqual([outside, join(cwd, ".git/ran"), join(cwd, "edited")].filter(existsSync), []);
      assert.match(project.turnsOf("work").at(-1).results.at(-1), /is a person's command/);
      const [work, look, ...more] = await callsOf(project, run_id);
      assert.deepEqual([work.denied[0], look.denied.at(-1), more], [`Shell: ${chained}`, "Shell: touch edited", []]);
    });

    test("gets no further through a subagent, and is not held up by one", async (t) => {
      const prompt = "Look around";
      const tool = {
        gemini: ["invoke_agent", { agent_name: "generalist", prompt }],
        opencode: ["task", { subagent_type: "general", description: "Look", prompt }],
        copilot: ["task", { agent_type: "general-purpose", name: "look", description: "Look", prompt, mode: "sync" }],
      }[client];
      const done = client === "gemini" ? { tool: ["complete_task", { result: "Looked" }] } : { say: "Looked" };
      const project = await projectFor(t, {
        steps: [{ id: "work" }],
        agents: { [client]: { timeout: 120, args: client === "gemini" ? ["--skip-trust"] : [] } },
        script: { work: [{ tool }], outside: [{ shell: "touch .git/ran" }, done] },
      });
      const { code, cwd, stderr } = await project.run("flow.yaml", "--no-wait");
      assert.equal(code, 0, stderr);
      assert.equal(project.turnsOf("outside").length > 0, client === "copilot", "The others start none.");
      assert.ok(!existsSync(join(cwd, ".git/ran")));
    });

    test("uses no attempt while its key is refused", async (t) => {
      const script = { work: { status: 401, error: { code: 401, message: "The key has expired" } } };
      const project = await projectFor(t, { steps: [{ id: "work", max_attempts: 1 }], script });
      const { code, run_id, stderr } = await project.run("flow.yaml", "--no-wait");
      assert.equal(code, 3, stderr);
      assert.match(stderr, /expired|401/);
      script.work = [];
      await project.cli("retry", run_id);
      assert.equal((await project.resume(run_id, "--no-wait")).status, "completed");
    });

    test("leaves nothing running when Stepgate is killed", async (t) => {
      const project = await projectFor(t, {
        steps: [{ id: "work" }],
        files: { "slow.sh": "setsid sleep 600 &\ntouch began\nsleep 600\n" },
        commands: { slow: "sh slow.sh" },
        script: { work: [{ shell: "sh slow.sh" }] },
      });
      const running = project.run("flow.yaml");
      const { cwd } = await eventually(async () => {
        const run = await project.show((await project.runs())[0].run_id);
        return existsSync(join(run.cwd, "began")) && run;
      });
      assert.ok(processesIn(cwd).length >= 3);
      await running.kill();
      await eventually(() => processesIn(cwd).length === 0);
    });

    test("calls the gateway's server that its profile names", async (t) => {
      const project = await projectFor(t, {
        steps: [{ id: "note" }],
        agents: { [client]: { mcp_servers: ["notes"], args: client === "gemini" ? ["--skip-trust"] : [] } },
        script: { note: [{ mcp: ["notes", "add_note", { text: "Hello" }] }] },
      });
      project.env.WORKFLOWS_TOKEN = "the-gateway-token";
      const serve = ["cli.js", "serve", "--port", "0", "--mcps", dist("../examples/mcps")];
      project.env.WORKFLOWS_GATEWAY_URL = (await startListener(t, project, serve)).url;
      const { code, stderr } = await project.run("flow.yaml", "--no-wait");
      assert.equal(code, 0, stderr);
      assert.match(project.turnsOf("note").at(-1).results[0], /Saved as note 1/);
    });

    if (client === "gemini")
      test("reads the project's instructions in a clone only if the checkout is trusted", async (t) => {
        const project = await projectFor(t, { steps: [{ id: "work" }], files: { "GEMINI.md": "Prefer tabs.\n" } });
        for (const rule of ["DO_NOT_TRUST", "TRUST_FOLDER"]) {
          writeFiles(project.home, { ".gemini/trustedFolders.json": JSON.stringify({ [project.cwd]: rule }) });
          await project.run("flow.yaml");
        }
        const knew = project.turnsOf("work").map(({ body }) => JSON.stringify(body).includes("Prefer tabs."));
        assert.deepEqual(knew, [false, true]);
      });

    if (client === "opencode")
      test("keeps what the user's settings deny, and asks about what they allow", async (t) => {
        const permission = { edit: "ask", "*": "allow", bash: { "touch no*": "deny" } };
        const project = await projectFor(t, {
          steps: [{ id: "work" }, { id: "look", read_only: true }],
          files: { "opencode.json": JSON.stringify({ $schema: "https://opencode.ai/config.json", permission }) },
          script: {
            work: ["touch no", "touch yes", "touch .git/ran"].map((shell) => ({ shell })),
            look: writes({ edited: "a" }),
          },
        });
        const { code, cwd, stderr } = await project.run("flow.yaml", "--no-wait");
        assert.equal(code, 0, stderr);
        const made = ["no", "yes", ".git/ran", "edited"].filter((file) => existsSync(join(cwd, file)));
        assert.deepEqual(made, ["yes"]);
      });

    if (client === "opencode")
      test("has each file of a patch judged", async (t) => {
        const patch = (...lines) => ({
          tool: ["apply_patch", { patchText: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") }],
        });
        const adds = (path) => [`*** Add File: ${path}`, "+a"];
        const work = [
          patch(...adds("one"), ...adds("src/two")),
          patch(...adds("three"), ...adds(".git/ran")),
          patch("*** Update File: one", "*** Move to: .git/ran", "@@", "-a", "+b"),
        ];
        const agents = { opencode: { model: "scripted/gpt-5" } };
        const project = await projectFor(t, { steps: [{ id: "work" }], agents, script: { work } });
        const { code, cwd, stderr } = await project.run("flow.yaml", "--no-wait");
        assert.equal(code, 0, stderr);
        assert.equal(readFileSync(join(cwd, "src/two"), "utf8"), "a\n");
        assert.ok(!existsSync(join(cwd, ".git/ran")));
      });
  });
}
