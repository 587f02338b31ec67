// Loaded ahead of a program, to print the processor time that it used itself, without its commands.
process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  require("node:fs").writeSync(2, `\n${(user + system) / 1000}`);
});
