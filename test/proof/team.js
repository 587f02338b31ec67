// A repository with a policy, in which one server takes many small runs.
import assert from "node:assert/strict";
import { delimiter } from "node:path";
import { makeRepository, shellIn } from "../support/git.js";
import { commandFolder } from "../support/init.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

export const flow = (name, step) => JSON.stringify({ name, steps: [{ id: "work", ...step }] });
export const settings = ({ commands, ...more }) =>
  JSON.stringify({ commands: { setup: "true", lint: "! grep -r bad src", ...commands }, ...more });

export const POLICY = { workflows: ["strict", "other"], exempt: ["docs/**", "*.md", "*.yaml"] };
export const FILES = {
  "stepgate.yaml": settings({ proof: POLICY }),
  ".workflows/strict.yaml": flow("strict", { verify: { use: "lint" } }),
  ".workflows/other.yaml": flow("other", { verify: "test -d src" }),
  ".workflows/lax.yaml": flow("lax", { verify: "true" }),
  "src/first": "1\n",
  "docs/guide.txt": "A guide\n",
};

export async function team(t, files = FILES) {
  const project = scratchProject({ files, env: { PATH: commandFolder() + delimiter + process.env.PATH } });
  const [sh, cli, remote] = [shellIn(project), (...args) => stepgate(project, ...args), scratchFolder()];
  makeRepository(project, `git init -q --bare "${remote}"; git remote add origin "${remote}"; git push -q origin main`);
  await cli("trust", "--all");
  const server = await startServer(t, project);
  const commit = (files = {}) => {
    writeFiles(project.cwd, files);
    return sh("git add -A; git commit -q --allow-empty -m Change; git rev-parse HEAD");
  };
  return {
    ...{ project, sh, cli, remote, commit, server },
    write: (files) => writeFiles(project.cwd, files),
    branch: (name, from = "main") => sh(`git checkout -qB ${name} ${from}`),
    /** `finish` commits what the run left. */
    async run(workflow, files, { finish = commit, cwd } = {}) {
      const position = await server.call("start_workflow", { workflow, cwd });
      assert.equal(position.refused, undefined, JSON.stringify(position));
      writeFiles(project.cwd, files);
      assert.equal((await server.report(position, "work")).status, "completed");
      return finish();
    },
    async proof(...args) {
      const { stdout, stderr } = await cli("proof", "--json", ...args);
      assert.ok(stdout, stderr);
      return JSON.parse(stdout);
    },
  };
}
