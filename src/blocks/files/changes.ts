import type { StructuredPatch } from "diff";
import { splitLines, withFinalNewline } from "./lines.ts";

const DIFF_MS = 500;

type Counts = Record<"lines_added" | "lines_removed" | "lines_modified", number>;

/** A unified diff from one text to the other, and how many lines it touches. */
export async function describeChanges(name: string, before: string, after: string): Promise<Counts & { diff: string }> {
  if (before === after) return { lines_added: 0, lines_removed: 0, lines_modified: 0, diff: "" };
  const { structuredPatch, formatPatch, FILE_HEADERS_ONLY } = await import("diff");
  const compare = (from: string, to: string): StructuredPatch =>
    structuredPatch(`a/${name}`, `b/${name}`, from, to, undefined, undefined, { context: 3, timeout: DIFF_MS }) ??
    oneHunk(name, splitLines(from), splitLines(to));

  const patch = compare(before, after);
  // A last line that only gained or lost its newline has not changed.
  const [from, to] = [terminated(before), terminated(after)];
  const counts = countLines(from === before && to === after ? patch : compare(from, to));
  return { ...counts, diff: formatPatch(patch, FILE_HEADERS_ONLY) };
}

function terminated(text: string): string {
  return text && (text.includes("\r\n") && !text.endsWith("\n") ? `${text}\r\n` : withFinalNewline(text));
}

/** For texts too different to compare in time: everything from the first difference to the last is replaced. */
function oneHunk(name: string, from: string[], to: string[]): StructuredPatch {
  const shorter = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < shorter && from[head] === to[head]) head++;
  while (head + tail < shorter && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  const [start, kept] = [Math.max(0, head - 3), Math.min(3, tail)];
  const marked = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) =>
      line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\ No newline at end of file"],
    );
  const hunk = {
    oldStart: start + 1,
    oldLines: from.length - tail + kept - start,
    newStart: start + 1,
    newLines: to.length - tail + kept - start,
    lines: marked(" ", from.slice(start, head)).concat(
      marked("-", from.slice(head, from.length - tail)),
      marked("+", to.slice(head, to.length - tail)),
      marked(" ", from.slice(from.length - tail, from.length - tail + kept)),
    ),
  };
  return { oldFileName: `a/${name}`, newFileName: `b/${name}`, oldHeader: "", newHeader: "", hunks: [hunk] };
}

function countLines({ hunks }: StructuredPatch): Counts {
  const counts = { lines_added: 0, lines_removed: 0, lines_modified: 0 };
  const signs = hunks.map(({ lines }) => lines.map((line) => line[0]).join("")).join(" ");
  for (const stretch of signs.split(/ +/)) {
    const added = stretch.replaceAll("-", "").length;
    const removed = stretch.length - added;
    if (added > 0 && removed > 0) counts.lines_modified += Math.max(added, removed);
    else if (added > 0) counts.lines_added += added;
    else counts.lines_removed += removed;
  }
  return counts;
}
