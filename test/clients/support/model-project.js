// A repository in which Stepgate starts the real clients, with a script for what the model does in each step.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe } from "node:test";
import { BUGGY_PROJECT } from "../../support/buggy-project.js";
import { makeRepository, shellIn } from "../../support/git.js";
import { dist, stepgate } from "../../support/server.js";
import { scriptedModel } from "./model.js";
import { projectWithClients } from "./model-home.js";
import { CLIENTS } from "./options.js";

/** A started agent loads the user's settings, so each scenario also runs with the server and hooks that init adds. */
export function forEachClient(title, define) {
  for (const client of CLIENTS) {
    describe(`${title}: ${client}`, () => define({ client, afterInit: false }));
    describe(`${title}: ${client} after init`, () => define({ client, afterInit: true }));
  }
}

/** Codex's shape has only text for an output. */
export const report = (output, status = "success") => ({
  report: { status, output: typeof output === "string" ? output : JSON.stringify(output), next_step_id: null },
});
export const writes = (files) => Object.entries(files).map((write) => ({ write }));

const stepOf = ({ messages }) =>
  messages.map((message) => /^You are doing the step "(.+?)"/m.exec(message.text)?.[1]).find(Boolean) ?? "outside";

/**
 * `script` has the model's turns for each step, or a function that gives the next. A turn may be a function too.
 * Once they have run out, it reports a success. A conversation that Stepgate did not start is called `outside`.
 */
export async function unattendedProject(
  t,
  { client, afterInit },
  { script = {}, files, commands, agents, ...workflow },
) {
  const model = await scriptedModel(t, (turn) => {
    turn.step = stepOf(turn);
    const turns = script[turn.step];
    const next = Array.isArray(turns) ? turns.shift() : turns;
    return (typeof next === "function" ? next(turn) : next) ?? report(`Did ${turn.step}`);
  });
  // Codex runs hooks only once a person has trusted them, in a screen that a test cannot reach.
  const codex = { client: "codex", args: afterInit ? ["--dangerously-bypass-hook-trust"] : [] };
  const place = projectWithClients(model, {
    ...BUGGY_PROJECT,
    "flow.yaml": JSON.stringify({ name: "flow", ...workflow }),
    "stepgate.yaml": JSON.stringify({
      commands: { setup: "true", test: "node test/sum.js", ...commands },
      agents: { codex, ...agents },
    }),
    ...files,
  });
  const command = `#!/bin/sh\nexec '${process.execPath}' '${dist("cli.js")}' "$@"\n`;
  writeFileSync(join(place.programs, "stepgate"), command, { mode: 0o755 });
  makeRepository(place);
  const cli = async (...args) => {
    const { code, stdout, stderr } = await stepgate(place, ...args);
    assert.equal(code, 0, stderr + stdout);
    return stdout;
  };
  if (afterInit) for (const each of ["claude", "codex"]) await cli("init", "--client", each);

  /** Starts a program in the project, to be killed when the test ends. */
  function start(program, ...args) {
    const child = spawn(program, args, { cwd: place.cwd, env: place.env, stdio: ["ignore", "pipe", "pipe"] });
    t.after(() => child.kill("SIGKILL"));
    const exited = new Promise((resolve) => child.on("close", resolve));
    const ended = Promise.all([exited, text(child.stdout), text(child.stderr)]).then(([code, stdout, stderr]) => {
      const results = stdout.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
      return { code, stderr, results, ...results[0] };
    });
    return Object.assign(ended, { kill: () => child.kill("SIGKILL") && ended });
  }
  const shell = shellIn(place);
  return {
    ...place,
    cli,
    shell,
    start,
    run: (workflow, ...args) => start("stepgate", "run", workflow, "--agent", client, ...args),
    resume: (...args) => start("stepgate", "resume", ...args),
    runs: async () => JSON.parse(await cli("runs", "--json")).runs,
    show: async (id) => JSON.parse(await cli("show", id, "--json")),
    events: async (id, type) =>
      JSON.parse(await cli("export", id)).history.flatMap(({ events }) => events.filter((each) => each.type === type)),
    turnsOf: (step) => model.turns.filter((turn) => turn.step === step),
    checkout: () => shell("git status --porcelain --ignored; git rev-parse HEAD --symbolic-full-name HEAD; git diff"),
  };
}

/** The processes that work in a folder, however they were started. */
export function processesIn(folder) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false; // It has gone.
    }
  });
}
