// One line for several commands, each of which runs even if an earlier one fails, and the way back to those commands.

const FOR_SH = /^failed=0; (.+) \|\| failed=\$\?; exit \$failed$/;
const FOR_CMD = /^\((.+?) \|\| \((.+) && exit 1\)\) && \2$/;
/** Such a command may leave a folder or a variable for the next. */
const CHANGES_SHELL = /;|(^|[&|] *)(cd|pushd|export|set|source|\.) /;

export function joinCommands(commands: string[], isWindows: boolean): string {
  if (commands.length < 2) return commands.join("");
  // It must also run without bash, and cmd.exe cannot keep an exit code within a line.
  if (isWindows) return commands.reduceRight((rest, first) => `${withRunAfterFailure(first, rest)} && ${rest}`);
  return `failed=0; ${commands.map((command) => `${command} || failed=$?; `).join("")}exit $failed`;
}

/** The commands that `joinCommands` made this line of, if each can run by itself. Any other line is one command. */
export function splitCommands(line: string): string[] {
  const [, first, rest] = FOR_CMD.exec(line) ?? [];
  const commands = first && rest ? [first, ...splitCommands(rest)] : FOR_SH.exec(line)?.[1]?.split(" || failed=$?; ");
  return commands && !commands.some((command) => CHANGES_SHELL.test(command)) ? commands : [line];
}

/** Runs `next` only if `command` fails, and then fails whatever `next` gives. Both sh and cmd.exe read it. */
export function withRunAfterFailure(command: string, next: string): string {
  return `(${command} || (${next} && exit 1))`;
}
