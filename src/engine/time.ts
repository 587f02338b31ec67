/** An ISO 8601 time in UTC. */
export type Instant = string;

/** Instants are written alike, so they compare as text. */
export function later(instant: Instant, seconds: number): Instant {
  return new Date(Date.parse(instant) + Math.round(seconds * 1000)).toISOString();
}
