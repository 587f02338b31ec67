// An agent that follows a script, as a `command` or, given its flags, in the place of Claude Code.
// The script gives each step a list of turns, of which the last is repeated. Every start is noted in starts.jsonl.
import { execSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { SCRIPT_FOLDER: folder, RUN_ID: run, STEP_ID: step } = process.env;
const args = process.argv.slice(2);
const isClaude = args.includes("stream-json");
const input = readFileSync(0, "utf8");
const log = join(folder, "starts.jsonl");
const earlier = (existsSync(log) ? readFileSync(log, "utf8") : "")
  .split("\n")
  .flatMap((line) => (line ? JSON.parse(line) : []));
const script = JSON.parse(readFileSync(join(folder, "script.json"), "utf8"));
const turns = [script[step] ?? script["*"] ?? {}].flat();
const due = turns[Math.min(earlier.filter((each) => each.run === run && each.step === step).length, turns.length - 1)];
const isSpared = (due.unless && existsSync(join(folder, due.unless))) || (due.ifResumed && !args.includes("--resume"));
const turn = isSpared ? {} : due;

const resumed = args.includes("--resume") ? args[args.indexOf("--resume") + 1] : undefined;
const session = resumed ?? randomUUID();
const usd = (earlier.findLast((each) => each.session === session)?.usd ?? 0) + (turn.usd ?? (turn.error ? 0 : 0.01));
// As the clients do with their commands, in a process group of its own.
const child =
  turn.child && spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { detached: true, stdio: "ignore" });
if (child) child.unref();
const prompt = isClaude ? JSON.parse(input).message.content : input;
const settings = isClaude && JSON.parse(readFileSync(args[args.indexOf("--settings") + 1], "utf8"));
const { pid, env } = process;
const start = {
  run,
  step,
  prompt,
  args,
  settings,
  session,
  resumed,
  usd,
  env,
  cwd: process.cwd(),
  pids: [pid, child?.pid].filter(Boolean),
};
appendFileSync(log, `${JSON.stringify(start)}\n`);

const tell = (event) => isClaude && console.log(JSON.stringify({ ...event, session_id: session }));
tell({ type: "system", subtype: "init", model: "scripted" });
const usage = { input_tokens: turn.tokens ?? 100 };
if (!turn.error)
  tell({ type: "assistant", message: { id: "1", content: [{ type: "text", text: turn.say ?? "Working." }], usage } });
for (const [name, content] of Object.entries(turn.write ?? {})) {
  mkdirSync(dirname(name), { recursive: true });
  writeFileSync(name, content);
}
const printed = turn.shell && execSync(`${turn.shell} 2>&1 || true`, { encoding: "utf8" });
while (turn.until && !existsSync(join(folder, turn.until))) await sleep(20);

const { status = "success", output = printed ?? `Did ${step}`, next = null } = turn;
if (!isClaude) process.stdout.write(typeof output === "string" ? output : JSON.stringify(output));
else if (turn.error) {
  if (turn.resetsIn)
    tell({
      type: "rate_limit_event",
      rate_limit_info: { status: "rejected", resetsAt: Date.now() / 1000 + turn.resetsIn },
    });
  tell({
    type: "result",
    is_error: true,
    api_error_status: turn.error,
    result: `API Error: ${turn.error} ${printed ?? ""}`,
  });
} else {
  const reply =
    "words" in turn ? { result: turn.words } : { structured_output: { status, output, next_step_id: next } };
  tell({
    type: "result",
    subtype: turn.subtype,
    ...reply,
    usage,
    total_cost_usd: usd,
    permission_denials: turn.denials,
  });
}
process.exitCode = turn.exit ?? 0;
