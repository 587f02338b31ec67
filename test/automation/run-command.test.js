import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { startOf } from "../../src/process/identity.ts";
import { blocksDocument, projectWith, prompt, shell } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { findProgram, needs } from "../support/programs.js";
import { dist, stepgate } from "../support/server.js";

const project = projectWith([
  blocksDocument([shell("first", "true")], {
    name: "sum",
    inputs: { n: { type: "num", description: "x" }, more: { type: "list", description: "x", default: [] } },
    outputs: { total: "{{ inputs.n + inputs.more | sum }}" },
  }),
  blocksDocument([shell("test", "echo broken >&2; exit 1")], { name: "red" }),
  blocksDocument(
    [shell("probe", "exit 1"), shell("mend", "true", { depends_on: [{ block: "probe", required: false }] })],
    { name: "mended" },
  ),
  blocksDocument([prompt("ask", "Ship it?")], { name: "asks", outputs: { said: "{{blocks.ask.response}}" } }),
  blocksDocument([shell("hang", "echo $$ > pid; sleep 60")], { name: "hangs" }),
]);
const { cwd, env } = project;

test("stepgate run converts its inputs, shows progress on stderr and prints only the result", async () => {
  const { code, stdout, stderr } = await stepgate(
    project,
    "run",
    ".workflows/0.yaml",
    "--input",
    "n=1",
    "-i",
    "more=[2, 3]",
  );
  assert.deepEqual([code, JSON.parse(stdout).outputs], [0, { total: 6 }]);
  assert.match(stderr, /✓ first/);
});

test("its exit code is 1 for whatever CI must notice, and 2 for wrong usage", async () => {
  const cases = [
    [["mended"], 0],
    [["red"], 1],
    [["sum"], 1],
    [["sum", "-i", "n=x"], 1],
    [["asks"], 1],
    [["nothing"], 1],
    [["four-steps"], 1],
    [["sum", "-i", "n"], 2],
  ];
  for (const [args, expected] of cases)
    assert.equal((await stepgate(project, "run", ...args)).code, expected, args.join(" "));
});

test("a signal cancels the run and ends its command", async () => {
  const running = spawn(process.execPath, [dist("cli.js"), "run", "hangs"], { cwd, env, stdio: "ignore" });
  const pid = Number(await eventually(() => project.lines("pid")[0]));
  running.kill("SIGINT");
  assert.deepEqual(await once(running, "exit"), [1, null]);
  await eventually(() => startOf(pid) === undefined);
  assert.equal(JSON.parse((await stepgate(project, "runs", "hangs", "--json")).stdout).runs[0].status, "cancelled");
});

const script = process.platform === "linux" && findProgram(["script"]);

test("at a terminal it asks a Prompt's question", needs("util-linux's script", script), async () => {
  const terminal = spawn(script, ["-qec", `"${process.execPath}" "${dist("cli.js")}" run asks`, "/dev/null"], {
    cwd,
    env,
  });
  let screen = "";
  terminal.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  await eventually(() => screen.includes("Ship it?"));
  terminal.stdin.write("yes\n");
  assert.deepEqual(await once(terminal, "close"), [0, null]);
  assert.match(screen, /"said": "yes"/);
});
