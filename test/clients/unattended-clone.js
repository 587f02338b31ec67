// What a started agent finds in a run's clone, inside its client's sandbox.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import { findProgram } from "../support/programs.js";
import { writeFiles } from "../support/scratch.js";
import { unattendedProject } from "./support/model-project.js";
import { CLIENTS, programs } from "./support/options.js";

const KINDS = {
  npm: { test: "npm test && git log --oneline", passes: /Begin/ },
  go: {
    // With a test, it would first compile much of the standard library.
    files: { "go.mod": "module a\n", "a.go": "package a\n" },
    test: "go test ./...",
    passes: /no test files/,
  },
  uv: {
    files: { "pyproject.toml": '[project]\nname = "a"\nversion = "1"\n' },
    setup: "uv sync --offline",
    test: "uv run python -m site",
    passes: /stepgate-clones.*site-packages/,
  },
  poetry: {
    // In the form that Poetry 1 reads too.
    files: {
      "pyproject.toml":
        '[tool.poetry]\nname = "a"\nversion = "1"\ndescription = ""\nauthors = []\n[tool.poetry.dependencies]\npython = "^3.8"\n',
    },
    setup: "poetry install --no-root",
    test: "poetry run python -m site",
    passes: /virtualenvs.*site-packages/,
  },
};

const find = (program) => findProgram([program], [programs ?? []].flat());

/** The user's ignored settings give commands a variable, and have Claude Code use its sandbox. */
async function runIn(t, client, { files, setup = "true", test }, trust = "trusted") {
  const project = await unattendedProject(
    t,
    { client },
    {
      steps: [{ id: "work" }],
      files: { ...files, ".gitignore": ".claude\n.codex\n", "probe.sh": 'echo "mark=$MARK"; touch "$HOME/outside"' },
      commands: { setup, test, probe: "sh probe.sh" },
      script: { work: [{ shell: test }, { shell: "sh probe.sh" }] },
    },
  );
  for (const name of ["go", "uv", "poetry", "python", "python3"])
    if (find(name)) symlinkSync(find(name), join(project.programs, name));
  const sandbox = { enabled: true, enableWeakerNestedSandbox: true };
  writeFiles(project.cwd, {
    ".claude/settings.local.json": JSON.stringify({ env: { MARK: "brought" }, sandbox }),
    ".codex/config.toml": '[shell_environment_policy.set]\nMARK = "brought"\n',
  });
  // The scratch home lies in /tmp, which Codex's sandbox would leave open.
  const account = `[sandbox_workspace_write]\nexclude_slash_tmp = true\n[projects."${project.cwd}"]\ntrust_level = "${trust}"\n`;
  appendFileSync(join(project.home, ".codex/config.toml"), `\n${account}`);
  const { code, stderr, branch } = await project.run("flow.yaml", "--no-wait");
  assert.equal(code, 0, stderr);
  const [tested, probed] = project.turnsOf("work").at(-1).results;
  assert.ok(!existsSync(join(project.home, "outside")), "The sandbox is in force.");
  assert.equal(project.shell(`git diff --name-only main ${branch}`), "");
  return { tested, probed };
}

/** As Codex lists it for the screen in which a person trusts it. */
async function firstHookIn(t, { cwd, env, programs }) {
  const server = spawn(join(programs, "codex"), ["app-server"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  t.after(() => server.stdin.end());
  const ask = (id, method, params) => server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  ask(1, "initialize", { clientInfo: { name: "test", version: "1" } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) ask(2, "hooks/list", { cwds: [cwd] });
    if (id === 2) return result.data[0].hooks[0];
  }
}

for (const client of CLIENTS) {
  describe(`in a run's clone: ${client}`, () => {
    for (const [program, kind] of Object.entries(KINDS)) {
      const skip = !find(program) && `${program} is not installed`;
      test(`the user's ignored settings hold, and ${program} runs the tests in the sandbox`, { skip }, async (t) => {
        const { tested, probed } = await runIn(t, client, kind);
        assert.match(tested, kind.passes);
        assert.match(probed, /mark=brought/);
      });
    }

    if (client === "codex")
      test("a project's hook that the user has trusted runs", async (t) => {
        const project = await unattendedProject(
          t,
          { client },
          {
            steps: [{ id: "work" }],
            files: {
              ".codex/hooks.json": JSON.stringify({
                hooks: { SessionStart: [{ hooks: [{ type: "command", command: 'touch "$HOME/hooked"' }] }] },
              }),
            },
          },
        );
        const config = join(project.home, ".codex/config.toml");
        appendFileSync(config, `\n[projects."${project.cwd}"]\ntrust_level = "trusted"\n`);
        const { key, currentHash } = await firstHookIn(t, project);
        appendFileSync(config, `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
        assert.deepEqual([(await project.run("flow.yaml")).code, existsSync(join(project.home, "hooked"))], [0, true]);
      });

    if (client === "codex")
      test("the settings of a project that the user does not trust are not read", async (t) => {
        assert.doesNotMatch((await runIn(t, client, KINDS.npm, "untrusted")).probed, /mark=brought/);
      });
  });
}
