// The floor for blocks: a plain Node script that spawns the same commands and stores nothing.
import { exec } from "node:child_process";
import { promisify } from "node:util";

const run = promisify(exec);

process.on("message", async ({ commands, atOnce }) => {
  const queue = commands.values();
  await Promise.all(
    Array.from({ length: atOnce }, async () => {
      for (const command of queue) await run(command);
    }),
  );
  process.send("done");
});
