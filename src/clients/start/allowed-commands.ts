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
  // If a bracket cuts a command short, as in `bash <(...)`, no part is allowed: more arguments could make it run anything.
  const parts = (commands.some(({ isCut }) => isCut) ? [] : commands).flatMap(({ words, joint, redirections }) => {
    const text = asWritten(line, words);
    if (GRAMMAR.test(text) || redirections.some((operator) => operator.includes("<<"))) return [];
    // A bare assignment gets no more arguments either, nor does the end of a pipe, such as `sh` or `xargs`.
    return { text, isOpen: joint !== "|" && !words.every((word) => /^\w+\+?=/.test(word.text)) };
  });
  return [{ text: line.trim(), isOpen: false }, ...parts];
}
