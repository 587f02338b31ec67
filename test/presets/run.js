// Each preset's own commands, with the real tools, in a real clean check.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { toolEnv } from "../runners/projects.js";
import { makeRepository, shellIn } from "../support/git.js";
import { findProgram } from "../support/programs.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { PROJECTS } from "./projects.js";

const ZERO = ["zero", "add(1, 0)", 1];
const ADDS = ["adds", "add(1, 2)", 3];
const NEW = ["fresh", "plus(2, 2)", 4];

/** A check has a loopback of its own, so only `setup` can reach it. */
async function startRegistry(t, home) {
  const server = createServer(({ url }, response) =>
    Promise.any([join(home, "registry"), "/usr/share/maven-repo"].map((folder) => readFile(join(folder, url)))).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404).end(),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

for (const [kind, { tool, files, home, env, prepare = ":", code, tests, id, red = 0 }] of Object.entries(PROJECTS)) {
  test(`${kind} needs no stepgate.yaml`, { skip: !findProgram([tool]) && `${tool} is not installed` }, async (t) => {
    const project = scratchProject();
    const registry = await startRegistry(t, project.home);
    Object.assign(project.env, toolEnv(project.home), env?.(project.home));
    writeFiles(project.home, home?.(registry) ?? {});
    writeFiles(project.cwd, { ...files(registry), ...code("-", []), ...tests([ZERO], registry) });
    shellIn(project)(prepare);
    makeRepository(project);

    /** Commits a change, and gives what `stepgate tests` says of it. */
    async function judge(cases, functions) {
      writeFiles(project.cwd, { ...code("+", functions), ...tests(cases, registry) });
      const { stdout, stderr } = await stepgate(project, "tests", "HEAD", "--json");
      shellIn(project)("git commit -qam Change");
      const { verdict, sandbox, shown, lost, known } = JSON.parse(stdout || "{}");
      assert.equal(sandbox, "bubblewrap, without the network", stdout + stderr);
      assert.equal(known.length, red, stdout);
      const named = (list) => list.map(({ file, name }) => `${file}: ${name}`);
      return [[verdict, named(shown), named(lost)], stdout];
    }
    const expect = ([found, output], wanted) => assert.deepEqual(found, wanted, output);

    expect(await judge([ZERO, ADDS], []), ["ok", [id("adds")], []]);
    // In a compiled language the new test does not even build with the old code, which must not fail the set-up.
    expect(await judge([ADDS, NEW], ["plus"]), ["needs_person", [id("fresh")], [id("zero")]]);
  });
}
