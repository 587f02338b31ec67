/** A word with its quotes, a redirection, or what joins two commands. */
const TOKEN =
  /(?<comment>#[^\n]*)|(?<redirection>(?:\d*[<>]+&?|&>+)[ \t]*[^\s;&|()]*)|(?<joint>&&|\|\||\|&?|[;&\n])|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|`[^`]*`|[^\s;&|<>()])+/gs;
/** After these, words are not commands, or are not whole ones. */
const GRAMMAR = /^(!|\{|\}|if|then|elif|else|fi|for|while|until|do|done|case|esac)$/;

interface Command {
  /** Without its redirections. */
  text: string;
  /** It reads what the one before it prints. */
  isPiped: boolean;
}

/** The plain commands that a line for the shell is made of. */
export function commandsIn(line: string): Command[] {
  const commands: Command[] = [];
  let words: string[] = [];
  let isPiped = false;
  for (const { 0: token, groups: { comment, redirection, joint } = {} } of `${line}\n`.matchAll(TOKEN)) {
    if (joint && words[0]) {
      if (!GRAMMAR.test(words[0])) commands.push({ text: words.join(" "), isPiped });
      words = [];
      isPiped = joint === "|" || joint === "|&";
    }
    // What follows a here-document's mark is its text.
    if (redirection?.includes("<<")) break;
    if (!joint && !comment && !redirection && token !== "\\\n") words.push(token);
  }
  return commands;
}
