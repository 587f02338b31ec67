// The floor for started agents: a plain Node script that starts the agent so many times, one after another.
import { spawnSync } from "node:child_process";

const [times, program, ...args] = process.argv.slice(2);
for (let started = 0; started < Number(times); started++) spawnSync(program, args, { input: "Do the step." });
