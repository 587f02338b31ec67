// A small library with real tests, and an agent that plays a shell script for each task and step.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { agentProject } from "../agents/support.js";
import { findProgram } from "../support/programs.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const GH = fileURLToPath(new URL("stand-in-gh.js", import.meta.url));
const AGENT = `prompt=$(cat)
task=$(printf '%s' "$prompt" | sed -n 's/.*task-\\([a-z]*\\).*/\\1/p' | sed -n 1p)
printf '%s' "$prompt" > "$PLAYS/$task.$STEP_ID.prompt"
if [ -f "$PLAYS/$task.$STEP_ID" ]; then . "$PLAYS/$task.$STEP_ID"; else echo "Settle $task"; fi`;

const NAMES = ["one", "two", "three", "four"];
export const HEADER = `const { it } = require("node:test");\nconst assert = require("node:assert");\nconst lib = require("../lib.js");\n`;
export const testOf = (name, claim) => `it("${name}", () => assert.ok(${claim}));\n`;
export const write = (file, text) => `cat > ${file} <<'END'\n${text}END\n`;
export const set = (name, value) => `sed -i 's/^exports.${name} = .*/exports.${name} = ${value};/' lib.js\n`;

/** The steps of `fix-bug`, for a value that should be 1 and is 0. */
export const fixOf = (name, { claim = `lib.${name} === 1`, value = 1, file = name } = {}) => ({
  reproduce: `${write(`test/${file}.test.js`, HEADER + testOf(`${name} is right`, claim))}echo Tested`,
  fix: `${set(name, value)}echo Fixed`,
});

/** The step of `small-change`. */
export const changeOf = (name) => ({ change: `${set(name, 1)}echo Set ${name}` });

export function library({ plays = {}, files, settings, workflow = { steps: [{ id: "work" }] }, env } = {}) {
  const folder = scratchFolder();
  const play = (more) =>
    writeFiles(
      folder,
      Object.fromEntries(
        Object.entries(more).flatMap(([task, steps]) => Object.entries(steps).map(([id, sh]) => [`${task}.${id}`, sh])),
      ),
    );
  play(plays);
  const project = agentProject({
    ...{ git: true, claude: false, workflow },
    env: { PLAYS: folder, ...env },
    settings: {
      commands: { test: "node --test" },
      files: { tests: ["test/**"], code: ["lib.js"] },
      agents: { player: { command: ["sh", "-c", AGENT] } },
      ...settings,
    },
    files: {
      "lib.js": NAMES.map((name) => `exports.${name} = 0;\n`).join("\n\n"),
      "test/lib.test.js": HEADER + testOf("loads", "lib"),
      "notes.txt": "Notes\n",
      ...files,
    },
  });
  const { shell, carry, cli, home } = project;
  const bin = project.env.PATH;
  for (const tool of ["git-upload-pack", "git-receive-pack"]) {
    const found = findProgram([tool]);
    if (found) symlinkSync(found, join(bin, tool));
  }
  const ghFile = join(folder, "gh.json");
  return {
    ...project,
    play,
    prompt: (task, step) => readFileSync(join(folder, `${task}.${step}.prompt`), "utf8"),
    tip: (name = "main") => shell(`git rev-parse ${name}`),
    /** Gives each run's line, by task. */
    async fix(tasks, name = "fix-bug") {
      writeFileSync(join(home, "tasks.txt"), tasks.map((task) => `task-${task}\n`).join(""));
      const flags = ["--agent", "player", "--each", join(home, "tasks.txt"), "--parallel", "2", "--no-wait"];
      const { results, stderr } = await carry("run", name, ...flags);
      assert.equal(results.length, tasks.length, stderr);
      return Object.fromEntries(tasks.map((task, at) => [task, { ...results[at], stderr }]));
    },
    async assertProved(...args) {
      const { code, stdout, stderr } = await cli("proof", "--json", ...args);
      assert.equal(code, 0, stdout + stderr);
      return JSON.parse(stdout);
    },
    /** A bare repository as `origin`. */
    addRemote() {
      const remote = join(scratchFolder(), "remote.git");
      shell(`git init -q --bare '${remote}'; git remote add origin '${remote}'; git push -q -u origin main`);
      return remote;
    },
    installGh() {
      writeFileSync(join(bin, "gh"), `#!/bin/sh\nGH_STATE='${ghFile}' exec node '${GH}' "$@"\n`);
      chmodSync(join(bin, "gh"), 0o755);
      const read = () => (existsSync(ghFile) ? JSON.parse(readFileSync(ghFile, "utf8")) : []);
      return { file: ghFile, read, change: (edit) => writeFileSync(ghFile, JSON.stringify(read().map(edit))) };
    },
  };
}
