// What was red already stays red, so only its lines of output tell one fault from another.

const MOST_COMPLAINTS = 10_000;
const LONGEST_COMPLAINT = 300;
/** Jest, Vitest, nyc, c8 and node:test; older Jest; pytest-cov. */
const MISSED_THRESHOLD =
  /coverage .*does not meet .*threshold|coverage threshold for .* not met|Required test coverage of .* not reached/i;
const COMPLAINTS = [
  MISSED_THRESHOLD,
  // Most linters and compilers begin with the place.
  /^(?:--> )?[\w@./\\-]+\.[a-z]+[:(]\d+/,
  // ESLint
  /^\d+:\d+\s+error\s/,
  // Prettier, Black, Ruff and rustfmt
  /^(?:\[warn\]|[Ww]ould reformat:?|Diff in) \S+\.[a-z]+\b/,
];
/** It fails nothing. A tool that is told to fail on warnings mostly calls them errors. */
const WARNING = /^warning\b|\d\W+(?:warning\b|\w+Warning:)/;
/** Rust gives the place on the line after the message. */
const PLACE_ONLY = /^--> /;
/** A line of source that is quoted beside a fault. */
const EXCERPT = /^[\s>]*\d*\s*\|/;

/** `output` has no colours. */
export function complaintsIn(output: string): string[] {
  return output
    .split("\n")
    .map((line) => line.trim().slice(0, LONGEST_COMPLAINT))
    .filter((line, at, lines) => !WARNING.test((PLACE_ONLY.test(line) && lines[at - 1]) || line))
    .filter((line) => COMPLAINTS.some((pattern) => pattern.test(line)))
    .slice(0, MOST_COMPLAINTS);
}

export function isMissedThreshold(complaint: string): boolean {
  return MISSED_THRESHOLD.test(complaint);
}

/** Whether a test fails on an earlier line of its file. If any line of its stack is later, it may have got further. */
export function failsEarlier(file: string, now: string, before: string): boolean {
  const linesIn = (message: string): number[] =>
    message
      .split(`${file.split("/").at(-1)}:`)
      .slice(1)
      .flatMap((rest) => Number.parseInt(rest, 10) || []);
  const [lines, old] = [linesIn(now), linesIn(before)];
  const moves = old.map((line, nth) => Number(lines[nth]) - line).filter((move) => move !== 0);
  return file !== "" && lines.length === old.length && moves.length > 0 && moves.every((move) => move < 0);
}

/** Numbers, their units and plurals do not count, since any edit changes them. A complaint that is made once more is new. */
export function newComplaints(now: string[], before: string[]): string[] {
  const gistOf = (line: string): string => line.replace(/\d[\d.]* ?(?:[mµn]?s|m|min)\b|\d|s\b|\s/g, "");
  const counts = new Map<string, number>();
  for (const gist of before.map(gistOf)) counts.set(gist, (counts.get(gist) ?? 0) + 1);
  return now.filter((line) => {
    const left = counts.get(gistOf(line)) ?? 0;
    counts.set(gistOf(line), left - 1);
    return left <= 0 && !EXCERPT.test(line);
  });
}
