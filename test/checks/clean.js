// A scratch repository, and clean checks of it through real Git and real processes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { inCleanCheckout } from "../../src/checks/clean-room.ts";
import { runCommand } from "../../src/process/command.ts";
import { readSettings } from "../../src/support/settings.ts";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject } from "../support/scratch.js";

export const FILES = { "src/a.js": "a\n", "test/a.js": "test\n", ".gitignore": "node_modules/\ndist/\n.env\n" };

export function cleanProject({ files = FILES, prepare, ...options } = {}) {
  const project = scratchProject({ files });
  makeRepository(project, prepare);
  return checksOf(project, options);
}

export function checksOf(project, { setup, copy = [], sandbox = "off", parallel = 1, hidden = [] } = {}) {
  const sh = shellIn(project);
  const place = {
    checkout: project.cwd,
    gitFolder: join(project.cwd, ".git"),
    hidden,
    setup: { setup: setup && { run: setup, folder: "" }, copy: { globs: copy, folder: "" }, sandbox, parallel },
    settings: readSettings(project.env, project.cwd),
  };
  /** Runs a script in the user's checkout, and gives the tree that it leaves. */
  const tree = (script = ":") => sh(`${script}\ngit add -A; git write-tree`);
  let setups = 0;

  function inCheckout(use, { tree: id = tree(), signal = new AbortController().signal, ...how } = {}) {
    async function execute({ line, cwd, env, timeoutSeconds, isSetup }) {
      let output = "";
      if (isSetup) setups += 1;
      const options = { cwd, env, signal, timeoutMs: timeoutSeconds * 1000, endChildren: true, realPipes: true };
      const result = await runCommand(line, { ...options, onOutput: (chunk) => (output += chunk) });
      return { ...result, durationMs: 0, output };
    }
    return inCleanCheckout(place, id, { env: project.env, execute, supervision: { runCommand, signal }, ...how }, use);
  }

  const attempt = (run, how) =>
    inCheckout(
      (checkout) => checkout.failedSetup ?? checkout.run({ run, folder: "", env: checkout.env, timeoutSeconds: 60 }),
      how,
    );

  /** What a command that must pass prints. */
  async function check(run, how) {
    const { exitCode, output } = await attempt(run, how);
    assert.equal(exitCode, 0, output);
    return output.trimEnd();
  }

  return { ...project, project, place, sh, tree, inCheckout, attempt, check, setups: () => setups };
}
