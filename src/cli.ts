#!/usr/bin/env node
const [command, option] = process.argv.slice(2);

// A hook runs on every turn of an agent, so it loads neither commander nor the runtime.
if (command === "hook" && option !== "--help" && option !== "-h") {
  await (await import("./clients/hook/hook.ts")).runHook();
} else {
  const { main } = await import("./cli/main.ts");
  await main(async (settings) => (await import("./cli/program.ts")).runProgram(settings));
}
