import { getHeapStatistics } from "node:v8";
import { fail } from "./errors.ts";

const MAX_STEPS = 10_000_000;
const MAX_TEXT = 32_000_000;
const MAX_ITEMS = 2_000_000;
const MAX_DEPTH = 800;
const MAX_DIGITS = 4300;
const INTEGER_BOUND = 10n ** BigInt(MAX_DIGITS);

// Steps only estimate cost, so the processor time and the heap are also read now and then.
const MAX_CPU_MICROSECONDS = 2_000_000;
const MAX_HEAP_GROWTH = 256 * 2 ** 20;
const STEPS_BETWEEN_READINGS = 10_000;

interface Meter {
  steps: number;
  nextReading: number;
  first?: { cpu: number; heap: number };
}

// Rendering is synchronous, so one meter serves the whole process.
let meter: Meter | undefined;
let depth = 0;

/** Runs `work` on a fresh allowance. Outside it, work is not counted. */
export function metered<T>(work: () => T): T {
  const outer = meter;
  meter = { steps: 0, nextReading: STEPS_BETWEEN_READINGS };
  try {
    return work();
  } finally {
    meter = outer;
  }
}

/** Counts work. A step is about one evaluated node, or 64 bytes scanned or copied. */
export function spend(steps = 1): void {
  if (!meter) return;
  meter.steps += steps;
  if (meter.steps < meter.nextReading) return;
  meter.nextReading = meter.steps + STEPS_BETWEEN_READINGS;
  const { user, system } = process.cpuUsage();
  const now = { cpu: user + system, heap: getHeapStatistics().used_heap_size };
  meter.first ??= now;
  if (meter.steps > MAX_STEPS || now.cpu - meter.first.cpu > MAX_CPU_MICROSECONDS) {
    fail("it passes the work limit of a template; do heavy work in a command");
  }
  if (now.heap - meter.first.heap > MAX_HEAP_GROWTH) fail("it passes the memory limit of a template");
}

export function checkTextLength(length: number): void {
  if (meter && length > MAX_TEXT) fail(`a text passes the size limit of ${MAX_TEXT} characters`);
}

/** Counts the scanning or making of a text. If the text could be huge, call this before making it. */
export function spendText(length: number): void {
  checkTextLength(length);
  spend(1 + length / 32);
}

export function checkItemCount(count: number): void {
  if (meter && count > MAX_ITEMS) fail(`a list passes the size limit of ${MAX_ITEMS} items`);
}

/** Counts the scanning or copying of a list. */
export function spendItems(count: number): void {
  checkItemCount(count);
  spend(1 + count / 8);
}

export function checkDigits(digits: number): void {
  if (digits > MAX_DIGITS) fail(`an integer passes the size limit of ${MAX_DIGITS} digits`);
}

export function boundedInteger(value: bigint): bigint {
  if (value >= INTEGER_BOUND || -value >= INTEGER_BOUND) checkDigits(Infinity);
  return value;
}

/** Limits the depth of all recursion: over syntax, through macros, and into data, which may contain itself. */
export function nested<T>(work: () => T, levels = 1): T {
  spend();
  if (depth >= MAX_DEPTH) fail("it passes the nesting limit of a template");
  depth += levels;
  try {
    return work();
  } finally {
    depth -= levels;
  }
}

/** Joins texts, refusing first if the result would be too large. */
export function joinText(parts: readonly string[], separator = ""): string {
  spendText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

export function repeatText(text: string, times: number): string {
  if (times <= 0 || text === "") return "";
  spendText(text.length * times);
  return text.repeat(times);
}

/** Replaces each match of a global pattern, counting as it goes: `String.replace` would collect every match first. */
export function rewrite(text: string, pattern: RegExp, change: (match: RegExpExecArray) => string): string {
  spendText(text.length);
  let result = "";
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    spend(2);
    result += text.slice(end, match.index) + change(match);
    checkTextLength(result.length);
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}
