const DAY_MS = 86_400_000;
const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?:Z|([+-]\d\d)(?::?(\d\d))?)?)?$/i;

/** A time as it is stored: in UTC, to the millisecond. One without an offset is taken to be in UTC. */
export function readTime(text: string): string | undefined {
  const [, date, clock = "00:00", hours = "+00", minutes = "00"] = ISO_8601.exec(text.trim()) ?? [];
  const time = new Date(`${date}T${clock}${hours}:${minutes}`).toJSON();
  // Date rolls 30 February over into March.
  const dateExists = date !== undefined && new Date(date).toJSON()?.startsWith(date);
  return dateExists && /^\d/.test(time) ? time : undefined;
}

export function daysBetween(earlier: string, later: string): number {
  return Math.max(0, (Date.parse(later) - Date.parse(earlier)) / DAY_MS);
}

export function daysBefore(time: string, days: number): string {
  return new Date(Date.parse(time) - days * DAY_MS).toISOString();
}
