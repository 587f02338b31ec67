import type { StepStatus } from "../engine/run.ts";
import { printable } from "../support/printable.ts";

export const MARKS: Record<StepStatus, string> = {
  pending: "·",
  running: "▶",
  waiting: "?",
  completed: "✓",
  failed: "✗",
  skipped: "»",
  cancelled: "⊘",
};

const TIME_UNITS = Object.entries({ s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 });

export function print(text: string): void {
  console.log(printable(text));
}

/** On standard error, which leaves standard output to the result. */
export function printNote(text: string): void {
  console.error(printable(text));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Every cell is put on one line. */
export function printTable(rows: string[][]): void {
  const cells = rows.map((row) => row.map((cell) => printable(cell.replace(/\s+/g, " "))));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  for (const row of cells)
    console.log(
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

export function indent(text: string, spaces: number): string {
  return text.trimEnd().replace(/^|\n/g, `$&${" ".repeat(spaces)}`);
}

/** Undefined until it has both begun and ended. */
export function timeTaken({ startedAt, endedAt }: { startedAt?: string; endedAt?: string }): string | undefined {
  return startedAt && endedAt && duration(Date.parse(endedAt) - Date.parse(startedAt));
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  const [unit, size] = TIME_UNITS.findLast(([, least]) => ms >= least) ?? ["s", 1000];
  return `${Math.floor(ms / size)} ${unit}`;
}
