const UNITS = [1, 1000, 60_000, 3_600_000, 86_400_000];
const ROUND_COUNTS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 100, 150, 200, 250, 400, 500, 750];
const ROUND_TIMES = UNITS.flatMap((unit, at) =>
  ROUND_COUNTS.map((count) => count * unit).filter((ms) => ms < (UNITS[at + 1] ?? Infinity)),
);

/**
 * A round scale reads well, and lets a live run's bars grow without all the others shifting each second.
 * @param {number} ms
 */
export function roundUp(ms) {
  return ROUND_TIMES.find((round) => round >= ms) ?? ms;
}

/**
 * A clock that stands still while nothing is worked on or checked. Without it, an approval that was left overnight
 * shrinks all the work to slivers.
 * @param {Attempt[]} attempts
 * @param {number} now
 * @returns {(time: number) => number} How much busy time had passed by then.
 */
export function busyClock(attempts, now) {
  const spans = attempts.flatMap((attempt) => attempt.spans).filter(({ kind }) => kind !== "wait");
  /** @type {{ from: number, to: number, before: number }[]} */
  const stretches = [];
  for (const { from, to = now } of spans.sort((a, b) => a.from - b.from)) {
    const last = stretches.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else stretches.push({ from, to, before: last ? last.before + last.to - last.from : 0 });
  }
  return (time) => {
    const stretch = stretches.findLast(({ from }) => from <= time);
    return stretch ? stretch.before + Math.min(time, stretch.to) - stretch.from : 0;
  };
}
