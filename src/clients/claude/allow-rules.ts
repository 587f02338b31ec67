// The permission rules with which Claude Code runs a line for the shell unasked.
import { asWritten, outerCommandsIn } from "../../base/shell-commands.ts";

const SHELLS = process.platform === "win32" ? ["Bash", "PowerShell"] : ["Bash"];
/** After these, words are not commands, or are not whole ones. */
const GRAMMAR = /^(!|\{|\}|if|then|elif|else|fi|for|while|until|do|done|case|esac)( |$)/;

/** Claude Code takes a rule for the whole line, and otherwise needs one for each command in it. */
export function rulesToRun(line: string): string[] {
  // In any other rule a star would stand for anything.
  const exactly = (text: string): string[] => (text.includes("*") ? [] : [text]);
  const commands = outerCommandsIn(line);
  // With a star, what is left of such a line could be any command.
  const ofCommands = (commands.some(({ isCut }) => isCut) ? [] : commands).flatMap(({ words, joint, redirections }) => {
    const text = asWritten(line, words);
    if (GRAMMAR.test(text) || redirections.some((operator) => operator.includes("<<"))) return [];
    // More arguments to the end of a pipe, such as `sh` or `xargs`, could make it any command.
    return joint === "|" ? exactly(text) : [`${text.replace(/[\\*]/g, "\\$&")} *`];
  });
  const patterns = [...exactly(line.trim()), ...ofCommands];
  return SHELLS.flatMap((shell) => patterns.map((pattern) => `${shell}(${pattern.replace(/[\\()]/g, "\\$&")})`));
}
