// A red test keeps no later part of a script from running. These programs are not among those that CI installs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram } from "../../support/programs.js";
import { read } from "../projects.js";

const RUBY = { red: 'raise "wrong"', exit: "exit 1" };
const SCRIPT = { red: 'throw new Error("wrong")', exit: "process.kill(process.pid, 9)" };
const RUNNERS = {
  "rspec a.rb": [RUBY, "a.rb", (body) => `RSpec.describe("A") { it("test_it") { ${body} } }`],
  "ruby a.rb": [
    RUBY,
    "a.rb",
    (body) => `require "minitest/autorun"\nclass A < Minitest::Test; def test_it; ${body}; end; end`,
  ],
  "bun test": [SCRIPT, "a.test.js", (body) => `test("A > test_it", () => { ${body} });`],
  "deno test -A": [SCRIPT, "a.test.js", (body) => `Deno.test("A > test_it", () => { ${body} });`],
};

for (const [command, [{ red, exit }, file, textWith]] of Object.entries(RUNNERS)) {
  const [program] = command.split(" ");
  const skip = !findProgram([program]) && `${program} is not installed`;
  test(`a script goes on after \`${command}\` has a red test, and not after it is cut short`, { skip }, async () => {
    const { lines, exitCode, isExitOwn, output } = await read({ [file]: textWith(red) }, `${command} && exit 9`);
    assert.deepEqual([lines, exitCode, isExitOwn], [[`failed ${file}: A > test_it`], 9, true], output);
    const cut = await read({ [file]: textWith(exit) }, `${command} && exit 9`);
    assert.ok(![0, 9].includes(cut.exitCode), cut.output);
    if (file.endsWith(".rb")) assert.deepEqual(cut.lines, ["failed :"]);
  });
}
