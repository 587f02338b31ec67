import assert from "node:assert/strict";
import { test } from "node:test";
import { ordinaryNames } from "../../src/workflow/ordinary-projects.ts";
import { scratchFolder } from "../support/scratch.js";

for (const [lock, setup] of [
  ["package-lock.json", "npm ci"],
  ["npm-shrinkwrap.json", "npm ci"],
  ["README.md", "npm install --no-package-lock"],
]) {
  test(`a package with ${lock} is set up by ${setup}`, () => {
    const folder = scratchFolder({ "package.json": '{"scripts": {"test": "node --test"}}', [lock]: "{}" });
    assert.equal(ordinaryNames([folder]).commands.setup, setup);
  });
}

test("a lock file that Git ignores is not relied on, since no clean checkout has it", () => {
  const files = { "package.json": "{}", "package-lock.json": "{}", ".gitignore": "package-lock.json\r\n" };
  assert.equal(ordinaryNames([scratchFolder(files)]).commands.setup, "npm install --no-package-lock");
});
