import { splitLines, withUnixEndings } from "./lines.ts";

interface Hunk {
  /** How many lines of the original come before it. */
  offset: number;
  lines: { sign: string; text: string; unterminated?: boolean }[];
}

/** Applies a unified diff at the exact lines that it names. Wrong counts in a hunk's header are tolerated. */
export function applyPatch(text: string, patch: string): string {
  const source = splitLines(text);
  const result: string[] = [];
  let at = 0;
  for (const [index, { offset, lines }] of parseHunks(patch).entries()) {
    if (offset < at) throw new Error(`Hunk ${index + 1} starts before the end of the one before it.`);
    if (offset > source.length) throw new Error(`Hunk ${index + 1} starts after the end of the file.`);
    for (; at < offset; at++) result.push(source[at] ?? "");
    for (const line of lines) {
      if (line.sign === "+") {
        result.push(line.unterminated ? line.text : `${line.text}\n`);
        continue;
      }
      const found = source[at++];
      if (found?.replace(/\r?\n$/, "") !== line.text) throw new Error(`Hunk ${index + 1} does not match line ${at}.`);
      if (line.sign === " ") result.push(found);
    }
  }
  const all = result.concat(source.slice(at));
  return all.map((line, index) => (line.endsWith("\n") || index === all.length - 1 ? line : `${line}\n`)).join("");
}

function parseHunks(patch: string): Hunk[] {
  const lines = withUnixEndings(patch).split("\n");
  while (lines.at(-1) === "") lines.pop();
  const hunks: Hunk[] = [];
  let oldLinesLeft = 0;
  for (const [index, line] of lines.entries()) {
    const [, start, count = "1"] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@/.exec(line) ?? [];
    if (start !== undefined) {
      oldLinesLeft = Number(count);
      hunks.push({ offset: oldLinesLeft === 0 ? Number(start) : Math.max(0, Number(start) - 1), lines: [] });
      continue;
    }
    const body = hunks.at(-1)?.lines;
    if (!body || (line === "" && oldLinesLeft <= 0)) continue;
    if (oldLinesLeft <= 0 && line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ")) {
      throw new Error("The patch changes more than one file.");
    }
    // Editors strip the space that marks an empty line of context.
    const sign = line[0] ?? " ";
    const previous = body.at(-1);
    if (sign === "\\" && previous) previous.unterminated = true;
    else if ("+- ".includes(sign)) body.push({ sign, text: line.slice(1) });
    else throw new Error(`Line ${index + 1} of the patch must start with a space, "+", "-" or a hunk header.`);
    if (sign === " " || sign === "-") oldLinesLeft--;
  }
  if (hunks.length === 0) throw new Error('The patch has no hunk header such as "@@ -1,2 +1,3 @@".');
  return hunks;
}
