const MIB = 1024 * 1024;

export const LIMITS = {
  documentBytes: 2 * MIB,
  steps: 10_000,
  nodes: 200_000,
  expandedCharacters: 16 * MIB,
  outputBytes: 2 * MIB,
  inputBytes: 8 * MIB,
  depth: 200,
  resultDepth: 1000,
  loopItems: 20_000,
} as const;

const MESSAGES: Record<keyof typeof LIMITS, string> = {
  documentBytes: "The document is over the limit of 2 MiB.",
  steps: "The workflow is over the limit of 10,000 steps.",
  nodes: "The document is over the limit of 200,000 nodes once its aliases are expanded.",
  expandedCharacters: "The document is over the limit of 16 MiB of text once its aliases and inputs are expanded.",
  outputBytes: "The output is over the limit of 2 MiB. Save it to a file, and report a summary with the file's path.",
  inputBytes: "The inputs are over the limit of 8 MiB.",
  depth: "The value is over the limit of 200 levels of nesting.",
  resultDepth: "The result is over the limit of 1,000 levels of nesting.",
  loopItems: "The loop is over the limit of 20,000 items.",
};

export class LimitExceeded extends Error {
  constructor(limit: keyof typeof LIMITS) {
    super(MESSAGES[limit]);
  }
}

/** For a value that a client sent, before anything walks or stores it. */
export function checkSize(value: unknown, limit: "outputBytes" | "inputBytes"): void {
  checkDepth(value);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (Buffer.byteLength(text) > LIMITS[limit]) throw new LimitExceeded(limit);
}

/** A value that is nested some thousands deep overflows the stack of whatever walks or stores it. */
export function checkDepth(value: unknown, limit: "depth" | "resultDepth" = "depth", depth = 0): void {
  if (typeof value !== "object" || value === null) return;
  if (depth >= LIMITS[limit]) throw new LimitExceeded(limit);
  for (const item of Object.values(value)) checkDepth(item, limit, depth + 1);
}
