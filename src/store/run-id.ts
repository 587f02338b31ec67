import { randomInt } from "node:crypto";

/** One case only, because some file systems do not tell cases apart, and without letters that look like digits. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

export function newRunId(): string {
  return `run_${Array.from({ length: 12 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("")}`;
}

/** Checked before an id becomes a path. */
export function isRunId(text: string): boolean {
  return /^run_[A-Za-z0-9]{10,64}$/.test(text);
}
