// Loaded ahead of a program, to print the processor time that it used itself, without its commands.
import { writeSync } from "node:fs";

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  writeSync(2, `\n${(user + system) / 1000}`);
});
