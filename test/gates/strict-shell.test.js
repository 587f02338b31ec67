import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { test } from "node:test";
import { underStrictShell, withoutBash } from "../../src/process/strict-shell.ts";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { POSIX } from "./gated.js";

const { cwd, env } = scratchProject();
const run = (line) => spawnSync(line, { shell: true, cwd, env, encoding: "utf8" });
const strictly = (script) => run(underStrictShell(script, env));
const PRINTS_AND_FAILS = "(echo bad; exit 3)";

test("a failure that sh would hide fails the check", POSIX, () => {
  for (const [script, exitCode] of Object.entries({
    "false | tee log": 1,
    "false\ntrue": 1,
    "false &> log": 1,
    "false && true\ntrue": 1,
    "(exit 3) && true >log # a comment\necho after": 3,
    "(exit 3) && (true; true); true": 3,
    "cd nowhere 2>log && for x in a; do true; done; true": 1,
    "false && {\n true\n}\ntrue": 1,
    "false && cat <<END\ntext\nEND\ntrue": 1,
    "for x in false true; do $x && true; done": 1,
    "if true; then false && true; fi; true": 1,
    "test -e nothing && test -d .\ntrue": 1,
    "[ -d . ] && false && true\ntrue": 1,
    "[ -d . ] && ! true\ntrue": 1,
    "cd . && test -e nothing && echo ok\ntrue": 1,
    "for x in false true; do $x; done && echo ok": 1,
    "(false; true) && echo ok": 1,
    "f() { false; true; }\nf && echo ok": 1,
    "case a in a) false && true;; esac\ntrue": 1,
    "false && { true || exit 1; }\ntrue": 1,
    "(seq 200000; exit 3) | grep -q 1": 3,
    "(! true; true)": 1,
    "! true\ntrue": 1,
    "! (cd . && true); true": 1,
    "! no-such-program": 127,
    "! no-such-program | grep bad && true": 127,
    "(cd . && ! no-such-program)": 127,
    "! sh -c 'kill -9 $$'": 137,
  }))
    assert.equal(strictly(script).status, exitCode, script);
});

test("pipefail turns no failure into a pass", POSIX, () => {
  for (const script of [
    `! ${PRINTS_AND_FAILS} | grep bad`,
    "! yes | grep -q y",
    `(cd . && ! ${PRINTS_AND_FAILS} | grep bad)`,
    `if ${PRINTS_AND_FAILS} | grep bad; then exit 1; fi`,
    "if grep -s bad - nothing <<END | grep bad; then exit 1; fi\nbad\nEND",
    `${PRINTS_AND_FAILS} | grep bad && exit 1 || exit 0`,
    `! ${PRINTS_AND_FAILS} | grep bad || exit 1`,
    `if ${PRINTS_AND_FAILS} | grep bad || false; then exit 1; fi`,
  ]) {
    assert.notEqual(run(script).status, 0, script);
    assert.notEqual(strictly(script).status, 0, script);
  }
});

test("a sound script passes, and prints what it does under a plain bash", POSIX, () => {
  for (const script of [
    "! false",
    "! grep x /dev/null && ! echo a | grep b\necho none",
    "! git rev-parse --verify -q nothing",
    "[ -e nothing ] && rm nothing\ncommand -v no-such-program && no-such-program\necho on",
    "grep x /dev/null && { echo found; exit 1; }\necho clean",
    "(true && false) || {\n echo or\n}",
    "false && true || echo or\necho on",
    "if false && true; then echo a; elif ! true; then echo b; fi; echo c",
    "if ! no-such-program 2>log; then echo install; fi",
    "for x in a b; do [ $x = a ] && echo $x; done; echo on",
    "true && for ((i = 0; i < 2; i++)); do echo $i; done; echo on",
    "true && case a in\n a) true && echo a\n ;;\n b) echo b;;\nesac\necho on",
    "true && list=(a\nb); echo $list",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: It is the shell's.
    "x='a;b' && echo ${x//;/,}; echo on",
    "true && f() { echo f; }\nf",
    "[[ -d . && ! -e nothing ]]\necho 'a && b; ! c' \"d | e\"",
    "cat <<END\n! a && b\nc\nEND",
    "false && :; code=$?; echo $code",
    "sleep 5 & kill $!; wait $! || true; ! false",
    "set -u; trap 'echo end' EXIT; mkdir -p made && echo $_; ! false",
    "sh -c 'false | cat; false; echo lax'",
    "seq 200000 | grep -q 1 && seq 200000 | head -1",
    "if seq 200000 | grep -q 1; then echo found; fi",
    "cat <<END\n$(seq 200000 | head -1)\nEND",
    "seq 3 | while read x; do grep -q x /dev/null || echo $x; done",
    "! false\nfalse | cat || true\nn=$(grep x /dev/null | wc -l || true); echo $n",
    "[ -e nothing ] && cd nothing && echo in\n! [ -d . ] && echo no\n((0)) && echo no\necho on",
    "for ((i = 0; i < 2 && 1; i++)); do echo $i; done",
    "case a in a) [ -e nothing ] && echo no\n echo on;; esac",
    "false && (true; true) || false && { true; } || echo or",
    "f() { false && echo no; }; if f; then exit 1; fi",
    "(false && true &); false && true &",
    "mkdir -p made && echo $_",
    "function f { [ -e nothing ] && echo no; echo on; }; f",
    "! case a in\n a) false;;\nesac",
  ]) {
    const { status, stdout } = strictly(script);
    assert.deepEqual([status, stdout], [0, String(spawnSync("bash", ["-c", script], { cwd, env }).stdout)], script);
  }
});

test("without bash, sh stops at each line, and runs nothing whose failure it could hide", POSIX, () => {
  const exitOf = (script) => run(withoutBash(script, "sh")).status;
  assert.deepEqual(["true; true", "sh -c 'false | cat'", "false; true", "false && :\n:"].map(exitOf), [0, 0, 1, 1]);
  assert.deepEqual(["false | cat", "! no-such-program", "false &> log"].map(exitOf), [127, 127, 127]);
  assert.match(run(withoutBash("a | b", "sh")).stderr, /no bash on PATH/);
});

test("nor does cmd", () => {
  const isRun = (script) => withoutBash(script, "cmd") === script;
  for (const script of ["npm test\n", "a && b || c", "a >log 2>&1", 'cmd /c "a | b & c"', "echo ^|"])
    assert.ok(isRun(script), script);
  for (const script of ["a | b", "a & b", "a\r\nb", "echo 'a | b'", "! a"]) assert.ok(!isRun(script), script);
});

test("a run does not start with a check that needs the bash which its machine lacks", {
  skip: spawnSync("bwrap", ["--ro-bind", "/", "/", "true"]).status !== 0,
}, async (t) => {
  const checks = { piped: "true | true", wrapped: "sh -c 'true | true'" };
  const project = scratchProject();
  for (const [name, verify] of Object.entries(checks))
    writeFiles(project.cwd, { [`.workflows/${name}.yaml`]: JSON.stringify({ name, steps: [{ id: "a", verify }] }) });
  await stepgate(project, "trust", "--all");
  const programs = [...new Set(["/bin", "/usr/bin"].map((folder) => realpathSync(folder)))];
  const mounts = [
    ...programs.flatMap((folder) => ["--tmpfs", folder]),
    ...["/bin/sh", process.execPath].flatMap((program) => ["--ro-bind", realpathSync(program), program]),
  ];
  const node = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", ...mounts, process.execPath];
  const server = await startServer(t, { ...project, node }, { PATH: "/usr/bin:/bin" });
  const { refused } = await server.call("start_workflow", { workflow: "piped" });
  assert.match(refused.message, /"true \| true".*no bash on PATH.*sh -c/);
  const wrapped = await server.call("start_workflow", { workflow: "wrapped" });
  assert.equal((await server.report(wrapped, "a")).status, "completed");
});
