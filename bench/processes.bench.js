// A long loop, and what each shipped workflow's replies cost an agent that is right first time.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromRoot, median, report, sandbox, timed } from "./harness.js";
import { connectStdio } from "./rpc.js";

const ITEMS = 200;
const REVIEWERS = ["correctness", "security", "tests", "design"];
const text = (length) => "word ".repeat(length / 5);
const finding = { file: "a.js", line: 1, severity: "nit", problem: text(100), fix: text(50) };
const OUTPUTS = {
  "ship-feature/plan": {
    approach: text(300),
    tasks: [1, 2, 3].map((n) => ({ title: `Task ${n}`, test: text(100), change: text(100) })),
  },
  "ship-feature/review": { verdict: "approve", findings: [] },
  "review-change/confirm": { verdict: "approve", findings: [finding] },
  ...Object.fromEntries(REVIEWERS.map((id) => [`review-change/${id}`, { findings: [finding] }])),
};

async function longLoop() {
  const server = await connectStdio(fromRoot("dist/server.js"), sandbox());
  const body = ["test", "code", "docs"].map((id) => ({ id, instruction: "Do {{item.title}}" }));
  const steps = [{ id: "tasks", for_each: "inputs.tasks", steps: body }];
  const yaml = JSON.stringify({ name: "loop", inputs: { tasks: { type: "list" } }, steps });
  const tasks = Array.from({ length: ITEMS }, (_, n) => ({ title: `Task ${n}` }));
  let times;
  // The first rounds only warm the server up, which would flatter the end of the loop.
  for (let round = 0; round < 3; round++) {
    times = [];
    let now = await server.call("start_workflow", { yaml, inputs: { tasks } });
    const step = async () => {
      now = await server.call("report_step_result", {
        run_id: now.run_id,
        step_id: now.active[0].id,
        output: text(2000),
      });
    };
    while (now.status === "running") times.push(await timed(step));
  }
  assert.equal(times.length, ITEMS * body.length);
  const [value, floor] = [median(times.slice(-90)), median(times.slice(0, 90))];
  report("A report at the end of 200 items, against the start", { value, floor, atMost: 1.1 });
  await server.close();
}

/** The characters of each reply: `all`, those that show review-change's `reviewers`, and one `idle` wait. */
async function replies(name, mode) {
  const box = sandbox({ WORKFLOWS_REPLIES: mode });
  const run = (program, ...args) => execFileSync(program, args, { ...box, stdio: "ignore" });
  const stepgate = (...args) => run(process.execPath, fromRoot("dist/cli.js"), ...args);
  const write = (file, line) => appendFileSync(join(box.cwd, file), `${line}\n`);
  writeFileSync(join(box.home, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n");
  write("package.json", '{"scripts": {"test": "node --test"}}');
  write("stepgate.yaml", 'commands: { setup: "true" }');
  write("code.test.js", 'const { it } = require("node:test");\nit("loads", () => require("./code.js"));');
  write("code.js", "");
  for (const args of ["init", "add .", "commit -m Begin"]) run("git", ...args.split(" "));
  stepgate("trust", name);

  const server = await connectStdio(fromRoot("dist/server.js"), box);
  const { workflows } = await server.call("start_workflow");
  const declared = Object.keys(workflows.find((each) => each.name === name).inputs ?? {});
  const sizes = { all: 0, reviewers: 0 };
  const call = async (tool, args) => {
    const reply = await server.call(tool, args);
    assert.equal(reply.refused, undefined);
    sizes.all += JSON.stringify(reply).length;
    if (REVIEWERS.includes(reply.active[0]?.id)) sizes.reviewers += JSON.stringify(reply).length;
    return reply;
  };
  let now = await call("start_workflow", {
    workflow: name,
    inputs: Object.fromEntries(declared.map((input) => [input, text(60)])),
  });
  for (const { run_id } = now; now.status !== "completed"; ) {
    const [{ id, ticket, status }] = now.active;
    if (status === "waiting") {
      sizes.idle = JSON.stringify(await server.call("get_run_status", { run_id, wait_seconds: 0.01 })).length;
      stepgate("approve", run_id, id);
      now = await call("get_run_status", { run_id, wait_seconds: 60 });
      continue;
    }
    assert.equal(now.active[0].feedback, undefined);
    if (/^reproduce$|\.test$/.test(id))
      write("code.test.js", `it("has f${ticket}", () => require("./code.js").f${ticket}());`);
    else if (/^fix$|\.code$/.test(id)) write("code.js", `exports.f${ticket - 1} = () => {};`);
    now = await call("report_step_result", {
      run_id,
      step_id: id,
      ticket,
      output: OUTPUTS[`${name}/${id}`] ?? text(600),
    });
  }
  await server.close();
  return sizes;
}

await longLoop();
const SHIPPED = ["fix-bug", "build-feature", "ship-feature", "review-change"];
for (const name of [...SHIPPED, "learn-from-the-past", "research-and-build", "with-skills", "four-steps"]) {
  const [brief, full] = [await replies(name, "brief"), await replies(name, "full")];
  const unit = "characters";
  report(`${name}: brief replies against full`, { value: brief.all, floor: full.all, unit });
  if (brief.reviewers)
    report("  its reviewers alone", { value: brief.reviewers, floor: full.reviewers, unit, atMost: 0.5 });
  if (brief.idle) report("  an idle wait", { value: brief.idle, unit, atMost: 399 });
}
