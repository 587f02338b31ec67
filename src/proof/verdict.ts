// What the tests say of a change, in one word.
import type { Comparison } from "./comparison.ts";

export type TestsVerdict = "ok" | "needs_person" | "broken" | "cannot_tell";

/** `hasBaseFault` means that the base's tests could not be used, so nothing was compared. */
export function verdictOn({ fault, broken, changed, lost }: Comparison, hasBaseFault: boolean): TestsVerdict {
  if (hasBaseFault || (fault?.kind === "unrunnable" && fault.on === "base")) return "cannot_tell";
  if (broken.length > 0) return "broken";
  if (fault) return "cannot_tell";
  return changed.length + lost.length > 0 ? "needs_person" : "ok";
}
