import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { splitWords } from "../../src/blocks/shell/words.ts";
import { shell } from "../../src/blocks/shell.ts";
import { Marked } from "../../src/blocks/values.ts";
import { blockBench } from "../support/blocks.js";

const EMPTY = { exit_code: 0, stdout: "", stderr: "" };
const wordsOf = (text) => splitWords(new Marked([{ kind: "code", text }]));
const output = (type, path, more) => ({ type, path, required: true, unsafe: false, ...more });

test("a command's output is kept untrimmed and shown as it comes, without making a scratch folder", async () => {
  const shown = { stdout: "", stderr: "" };
  const showOutput = (chunk, stream) => {
    shown[stream] += chunk;
  };
  const result = await blockBench().run(shell, { command: "echo ' a'; echo b >&2" }, { showOutput, tmp: assert.fail });
  assert.deepEqual(result, { outputs: { exit_code: 0, stdout: " a\n", stderr: "b\n" } });
  assert.deepEqual(shown, { stdout: " a\n", stderr: "b\n" });
});

test("a non-zero exit or a signal fails the block and keeps its outputs", async () => {
  const { run } = blockBench();
  assert.deepEqual(await run(shell, { command: "printf x; exit 3" }), {
    outputs: { exit_code: 3, stdout: "x", stderr: "" },
    failure: "The command exited with code 3.\nx",
  });
  assert.equal((await run(shell, { command: "kill -15 $$" })).outputs.exit_code, -15);
});

test("a command can write to its streams by name, and still waits, exits and dies as it would", async () => {
  const { run, tmp } = blockBench();
  const command = "echo a > /dev/stderr\necho b | tee /dev/fd/2 > /dev/stdout; true & wait; exit 3";
  assert.deepEqual((await run(shell, { command })).outputs, { exit_code: 3, stdout: "b\n", stderr: "a\nb\n" });
  const killed = await run(shell, { command: "echo a > /dev/stdout; kill -15 $$", env: { PATH: "/nowhere" } });
  assert.deepEqual(killed.outputs, { exit_code: -15, stdout: "a\n", stderr: "" });
  assert.deepEqual(readdirSync(tmp), []);
});

test("a time-out and endless output are crashes that keep what was printed, and have no exit code", async () => {
  const { run } = blockBench();
  const [slow, loud] = await Promise.all([
    run(shell, { command: "echo a; sleep 30", timeout: "1" }),
    run(shell, { command: "yes" }),
  ]);
  const outputs = { exit_code: null, stdout: "a\n", stderr: "" };
  assert.deepEqual(slow, { outputs, failure: "The command timed out after 1 s.", crashed: true });
  assert.match(loud.failure, /more than 10 MiB to stdout/);
  assert.deepEqual([loud.outputs.exit_code, loud.outputs.stdout.slice(0, 4)], [null, "y\ny\n"]);
});

test("env extends the environment with values as templates print them", async () => {
  const { run, home } = blockBench();
  const env = { A: true, B: null, C: [1, "é"], D: { k: false }, E: 2.5 };
  const { outputs } = await run(shell, { command: 'printf "%s|" "$A" "$B" "$C" "$D" "$E" "$HOME"', env });
  assert.equal(outputs.stdout, `True|None|[1, "\\u00e9"]|{"k": false}|2.5|${home}|`);
});

test("working_dir is created, and capture_output: false discards the output", async () => {
  const { run, cwd } = blockBench();
  assert.equal((await run(shell, { command: "pwd", working_dir: "a/b" })).outputs.stdout, `${cwd}/a/b\n`);
  assert.deepEqual(await run(shell, { command: "echo a", capture_output: "no" }), { outputs: EMPTY });
});

test("without a shell, words are split by quoting and nothing is expanded", async () => {
  const { run } = blockBench();
  assert.equal((await run(shell, { command: "echo $HOME '*' ;", shell: false })).outputs.stdout, "$HOME * ;\n");
  assert.match((await run(shell, { command: "no-such-tool", shell: false })).failure, /"no-such-tool" was not found/);
  assert.deepEqual(wordsOf(` a 'b c'd "" "e\\"\\n" f\\ g \\\n #h\n`), ["a", "b cd", "", 'e"\\n', "f g", "#h"]);
  assert.throws(() => wordsOf("a 'b"), /never closed/);
  assert.throws(() => wordsOf("  "), /no program/);
});

test("file outputs are read and converted, even after a failing command", async () => {
  const { run, tmp } = blockBench({ env: { NAME: "n" } });
  const fileOutputs = {
    count: output("num", "$NAME.txt"),
    map: output("dict", join(tmp, "m.json")),
    spare: output("str", "absent", { required: false }),
  };
  const command = `echo 42 > n.txt; echo '{"a": 1}' > ${tmp}/m.json; exit 1`;
  const result = await run(shell, { command, working_dir: "sub" }, { fileOutputs });
  assert.deepEqual(result.outputs, { ...EMPTY, exit_code: 1, count: 42, map: { a: 1 } });
  assert.equal(result.crashed, undefined);
});

test("a required file output that cannot be had crashes the block but keeps stdout", async () => {
  const { run, cwd, home } = blockBench({ files: { word: "abc", big: Buffer.alloc(10 * 1024 * 1024 + 1) } });
  symlinkSync("word", join(cwd, "link"));
  symlinkSync(home, join(cwd, "away"));
  const read = (value) => run(shell, { command: "echo hi | tee ~/far" }, { fileOutputs: { value } });
  for (const [value, reason] of [
    [output("str", "absent"), /not found/],
    [output("num", "word"), /does not hold a num/],
    [output("str", "link"), /symbolic link/],
    [output("str", "big"), /10 MiB/],
    [output("str", "$HOME/far"), /outside the working directory/],
    [output("str", "away/far"), /outside the working directory/],
  ]) {
    const result = await read(value);
    assert.match(result.failure, reason);
    assert.deepEqual([result.crashed, result.outputs], [true, { ...EMPTY, stdout: "hi\n" }]);
  }
  assert.equal((await read(output("str", "$HOME/far", { unsafe: true }))).outputs.value, "hi");
});

test("empty text is not a boolean", async () => {
  const { failure } = await blockBench().run(shell, { command: "true", shell: "" });
  assert.match(failure, /shell must be true or false/);
});
