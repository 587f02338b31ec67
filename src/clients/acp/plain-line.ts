// Reads a line for the shell only if it means just what it shows. `base/shell-commands.ts` reads any line as well as it
// can, which will do for a warning and not for a permission.

export interface PlainCommand {
  /** Its words as they are written, quotes and all. */
  text: string;
  words: string[];
  /** Those of its words that the shell would match against files. */
  globs: string[];
  /** The files that its redirections name. */
  reads: string[];
  writes: string[];
}

/** PowerShell takes curly quotes for straight ones. A tilde is expanded at the start of a word or a value. */
const WORD = String.raw`(?:[\p{L}\p{N}_@%+=:,./^*?\[\]-]|(?<=[\w^])~|'[^'‘-‟]*'|"(?:[^"$\x60\\‘-‟]|\\[^"$\x60\\\n‘-‟])*")+`;
const TOKEN = new RegExp(
  String.raw`[ \t]*(?:(?<joint>&&|\|\|?|[;\n])|[12]?>&[12](?![^\s;|&])|(?:(?<operator>[12]?>>?|<)[ \t]*)?(?<word>${WORD}))`,
  "guy",
);
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** Undefined for a line with a variable, a substitution, a group, a here-document, an escape or a background job. */
export function plainCommandsIn(line: string): PlainCommand[] | undefined {
  const tokens = [...line.matchAll(TOKEN)];
  if (tokens.map(([token]) => token).join("") !== line.replace(/(?<![ \t])[ \t]+$/, "")) return undefined;
  const commands: PlainCommand[] = [];
  let command: PlainCommand | undefined;
  for (const { groups: { joint, operator, word } = {} } of tokens) {
    if (joint) command = undefined;
    if (word === undefined || (operator && word === "/dev/null")) continue;
    if (!command) {
      command = { text: "", words: [], globs: [], reads: [], writes: [] };
      commands.push(command);
    }
    const [value, isGlob] = [word.replace(QUOTED, "$1$2"), /[*?[]/.test(word.replace(QUOTED, ""))];
    if (operator && isGlob) return undefined;
    if (isGlob) command.globs.push(value);
    command[operator === "<" ? "reads" : operator ? "writes" : "words"].push(value);
    if (!operator) command.text += command.text ? ` ${word}` : word;
  }
  return commands;
}
