// The permission rules with which Claude Code runs a line for the shell unasked.
import { commandsAllowedBy } from "../start/allowed-commands.ts";

const SHELLS = process.platform === "win32" ? ["Bash", "PowerShell"] : ["Bash"];

/** Claude Code takes a rule for the whole line, and otherwise needs one for each command in it. */
export function rulesToRun(line: string): string[] {
  const patterns = commandsAllowedBy(line).flatMap(({ text, isOpen }) => {
    if (isOpen) return `${text.replace(/[\\*]/g, "\\$&")} *`;
    // In any other rule a star would stand for anything.
    return text.includes("*") ? [] : text;
  });
  return SHELLS.flatMap((shell) => patterns.map((pattern) => `${shell}(${pattern.replace(/[\\()]/g, "\\$&")})`));
}
