/** Splits a command by the quoting rules of a POSIX shell. Nothing is expanded, and `#` starts no comment. */
export function splitWords(command: string): [program: string, ...args: string[]] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [piece, single, double, escaped, bare] of command.matchAll(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)|./gs,
  )) {
    if (escaped === "\n") continue;
    const text = single ?? double?.replace(/\\(?:(["\\$`])|\n)/g, "$1") ?? escaped ?? bare;
    if (text !== undefined) word = (word ?? "") + text;
    else if (piece === "\\") throw new Error("The command ends in a backslash that escapes nothing.");
    else if (piece.trim()) throw new Error(`The command has a ${piece} that is never closed.`);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  const [program, ...args] = word === undefined ? words : [...words, word];
  if (!program) throw new Error("The command names no program.");
  return [program, ...args];
}
