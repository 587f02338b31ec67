// Does what docs/tutorial.md tells its reader to do, with a scripted program in the place of Claude Code.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./scratch.js";

const page = readFileSync("docs/tutorial.md", "utf8");
const blocksIn = (language, from = page) =>
  [...from.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);

export const [INSTALLATION] = blocksIn("sh");
const [WORKFLOW] = blocksIn("yaml");
const [SHOWN] = blocksIn("text");
const [PROOF] = blocksIn("text", readFileSync("README.md", "utf8"));
const withoutIds = (text) => text.replace(/\b[\da-f]{12}\b/g, "ID");

export const AGENT_SCRIPT = {
  reproduce: {
    shell: `echo 'test("quantities count", () => assert.equal(total([{ price: 2, quantity: 3 }]), 6));' >> test/cart.test.js`,
    output: "Added a test of quantities",
  },
  fix: { shell: "sed -i 's/item.price/item.price * item.quantity/' src/cart.js", output: "Count each item's quantity" },
};

/** Runs every block after the installation, in the folder `cwd`. */
export function followTutorial({ cwd, env }) {
  const cart = join(cwd, "cart");
  const names = {};
  const options = { env: { ...env, WORKFLOWS_USER: "you" }, encoding: "utf8" };
  const type = (block, { folder = cart, exit = 0 } = {}) => {
    const script = block.replace(/\b(RUN|BRANCH)\b/g, (name) => names[name]);
    const { status, stdout, stderr } = spawnSync("sh", ["-ec", script], { ...options, cwd: folder });
    assert.equal(status, exit, `${script}\n${stdout}\n${stderr}`);
    return stdout;
  };
  const [make, check, run, show, approve, prove, merge, slip, ...rest] = blocksIn("sh").slice(1);
  assert.deepEqual(rest, []);

  type(make, { folder: cwd });
  writeFiles(cart, { ".workflows/bugfix.yaml": WORKFLOW });
  type(check);
  const { run_id, branch } = JSON.parse(type(run, { exit: 3 }));
  Object.assign(names, { RUN: run_id, BRANCH: branch });
  const shown = type(show);
  for (const line of SHOWN.split("\n")) assert.ok(shown.includes(line), shown);
  type(approve);
  assert.equal(type("git status --porcelain"), "");
  const proof = withoutIds(type(prove));
  assert.equal(proof.slice(0, proof.indexOf("Sandbox:")), withoutIds(PROOF));
  assert.doesNotMatch(proof, /Untracked/);
  type(merge);
  assert.equal(type("git log -1 --format=%s"), "Count each item's quantity\n");
  assert.match(type(slip), /src\/cart\.js.*No proof\n$/s);
}
