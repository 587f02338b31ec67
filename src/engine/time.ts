import type { Instant } from "./run.ts";

/** Instants are written alike, so they compare as text. */
export function later(instant: Instant, seconds: number): Instant {
  return new Date(Date.parse(instant) + Math.round(seconds * 1000)).toISOString();
}
