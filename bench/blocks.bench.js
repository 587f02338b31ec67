// Durably stored Shell blocks, against bench/bare-spawner.js. Both processes are warm.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { compare, fromRoot, report, sandbox } from "./harness.js";
import { connectStdio } from "./rpc.js";

const box = sandbox();
const server = await connectStdio(fromRoot("dist/server.js"), box);
const spawner = fork(fromRoot("bench/bare-spawner.js"), { cwd: box.cwd, env: box.env, execArgv: [] });
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

async function execute(blocks) {
  const workflow_yaml = JSON.stringify({ name: "bench", description: "Bench", strict: true, blocks });
  assert.equal((await server.call("execute_inline_workflow", { workflow_yaml })).status, "success");
}
const chain = (count) =>
  execute(
    times(count, (n) => ({
      id: `b${n}`,
      type: "Shell",
      inputs: { command: `echo ${n}` },
      depends_on: n ? [`b${n - 1}`] : [],
    })),
  );
const loop = (count) =>
  execute([
    { id: "each", type: "Shell", for_each: `{{ range(${count}) | list }}`, inputs: { command: "echo {{each.value}}" } },
  ]);

function bare(count, atOnce) {
  spawner.send({ commands: times(count, (n) => `echo ${n}`), atOnce });
  return once(spawner, "message");
}

await Promise.all([chain(100), bare(100, 1)]);
const [chained, bareChain] = await compare(
  9,
  () => chain(100),
  () => bare(100, 1),
);
report("A chain of 100 Shell blocks", { value: chained, floor: bareChain, atMost: 1.6 });
const [looped, bareLoop] = await compare(
  5,
  () => loop(1000),
  () => bare(1000, 5),
);
report("for_each over 1,000, five at a time", { value: looped, floor: bareLoop, atMost: 1.4 });
const [longLoop, shortLoop] = await compare(
  1,
  () => loop(10_000),
  () => loop(1000),
);
report("for_each over 10,000 against 1,000", { value: longLoop, floor: shortLoop, atMost: 12 });

spawner.disconnect();
await server.close();
