#!/usr/bin/env node
const [command, option] = process.argv.slice(2);

// A hook runs on every turn of an agent, so it loads neither commander nor the runtime.
if (command === "hook" && option !== "--help" && option !== "-h") {
  await (await import("./clients/hook/hook.ts")).runHook();
} else {
  await (await import("./cli/starts.ts")).startProgram();
}
