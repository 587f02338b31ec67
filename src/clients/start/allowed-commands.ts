// What a started agent may run, given that it may run a line for the shell.
import { asWritten, outerCommandsIn } from "../../base/shell-commands.ts";

/** After these, words are not commands, or are not whole ones. */
const GRAMMAR = /^(!|\{|\}|if|then|elif|else|fi|for|while|until|do|done|case|esac)( |$)/;

export interface AllowedCommand {
  text: string;
  /** More arguments may follow. */
  isOpen: boolean;
}

/** The whole line, and then each command in it. */
export function commandsAllowedBy(line: string): AllowedCommand[] {
  const commands = outerCommandsIn(line);
  // With more arguments, what is left of such a line could be any command.
  const parts = (commands.some(({ isCut }) => isCut) ? [] : commands).flatMap(({ words, joint, redirections }) => {
    const text = asWritten(line, words);
    if (GRAMMAR.test(text) || redirections.some((operator) => operator.includes("<<"))) return [];
    // So could a bare assignment, and the end of a pipe, such as `sh` or `xargs`.
    return { text, isOpen: joint !== "|" && !words.every((word) => /^\w+\+?=/.test(word.text)) };
  });
  return [{ text: line.trim(), isOpen: false }, ...parts];
}
