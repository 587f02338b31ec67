// Has a scripted agent take a shipped workflow to its end in a real project, and tells what became of the run.
import assert from "node:assert/strict";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

export const manifest = (test, more) => JSON.stringify({ name: "tiny", version: "1.0.0", scripts: { test }, ...more });

export const testFile = (...tests) =>
  [
    'const { it } = require("node:test");',
    'const assert = require("node:assert");',
    'const { add, twice } = require("../src/sums.js");',
    ...tests,
    "",
  ].join("\n");

export const sums = (add, twice = "2 * n") => `exports.add = (a, b) => ${add};\nexports.twice = (n) => ${twice};\n`;
export const OLD = {
  adds: 'it("adds twos", () => assert.equal(add(2, 2), 4));',
  doubles: 'it("doubles", () => assert.equal(twice(4), 8));',
};
export const NEW = 'it("adds others", () => assert.equal(add(2, 3), 5));';

/** Its tests pass, though `add` multiplies. */
export const BUGGY = {
  "package.json": manifest("node --test"),
  "stepgate.yaml": JSON.stringify({ commands: { setup: "true" } }),
  ".npmrc": "update-notifier=false\n",
  ".gitignore": "node_modules\nlocal/\n",
  "src/sums.js": sums("a * b"),
  "test/add.test.js": testFile(OLD.adds),
  "test/twice.test.js": testFile(OLD.doubles),
};
export const REPRODUCE = { "test/add.test.js": testFile(OLD.adds, NEW) };
export const FIX = { "src/sums.js": sums("a + b") };

/**
 * `steps` says what the agent does in each: files to write, a shell script, a function of the table, or a list of those.
 * It reports every attempt as a success. `setUp` is run after the first commit.
 */
export async function begin(
  t,
  { files, setUp, env, prepare, workflow = "fix-bug", inputs = { bug: "Sums are wrong" } },
) {
  const project = scratchProject({ files, env });
  const [sh, cli] = [shellIn(project), (...args) => stepgate(project, ...args)];
  await prepare?.(project);
  makeRepository(project, setUp);
  assert.equal((await cli("trust", workflow)).stderr, "");
  const server = await startServer(t, project);
  let position = await server.call("start_workflow", { workflow, inputs });
  assert.equal(position.refused, undefined);
  const [id, told] = [position.run_id, []];
  const act = async (action) => {
    for (const each of [action ?? []].flat()) {
      if (typeof each === "string") sh(each);
      else if (typeof each === "function") await each(table);
      else writeFiles(project.cwd, each);
    }
  };
  const table = {
    ...{ project, server, id, sh, cli, act, told },
    status: () => server.status(position),
    async play(steps, outputs = {}) {
      position = await server.status(position);
      while (position.status === "running") {
        const [{ id: step, feedback }] = position.active;
        if (feedback) told.push(feedback);
        await act(steps[step]);
        const call = { run_id: id, step_id: step, output: outputs[step] ?? `did ${step}` };
        const reply = await server.call("report_step_result", call, { timeout: 600_000 });
        position = reply.refused ? await server.status(position) : reply;
        assert.ok(!reply.refused || position.status !== "running", JSON.stringify(reply));
      }
      told.push(position.next);
      return position;
    },
    async proof(...flags) {
      const { stdout, stderr, code } = await cli("proof", "--json", ...flags);
      assert.ok(stdout, stderr);
      return { code, stderr, ...JSON.parse(stdout) };
    },
    commit: () => sh("git add -A; git commit -q --allow-empty -m Fix"),
  };
  return table;
}

/** `ends` is how the row must end, and `says` what the agent or the reader of the proof must then have been told. */
export async function playRow(t, { ends, says, steps, after, ...row }) {
  const table = await begin(t, row);
  const { status, active, next } = await table.play(steps);
  if (status === "waiting") table.told.push((await table.cli("show", table.id)).stdout);
  const waitsFor = status === "waiting" && (/is held up/.test(next) ? "held" : "a person's to decide");
  if (!waitsFor) table.commit();
  let proof = waitsFor ? undefined : await table.proof(...(status === "completed" ? ["--no-run"] : []));
  const told = [...table.told, ...(proof?.missing ?? [])].join("\n");
  assert.equal(waitsFor || (proof.proved ? "proved" : "not proved"), ends, `${told}\n${JSON.stringify(proof?.tests)}`);
  if (says) assert.match(told, says);
  if (ends === "a person's to decide") {
    assert.equal((await table.cli("approve", table.id, active[0].id, "--comment", "It was wrong")).code, 0);
    table.commit();
    proof = await table.proof("--no-run");
    assert.deepEqual([proof.missing, proof.run.accepted.comment], [[], "It was wrong"]);
  }
  await after?.({ ...table, shown: proof?.tests?.shown, tests: proof?.tests, sandbox: proof?.sandbox });
}
