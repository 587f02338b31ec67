export interface Ranked {
  seq: number;
  id: string;
  score: number;
}

const RANK_OFFSET = 60;

/** The highest scores, with ties going to the lower id. */
export function best<Entry extends Omit<Ranked, "seq">>(entries: Entry[], limit: number): Entry[] {
  return entries.toSorted((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1)).slice(0, limit);
}

/** Reciprocal rank fusion of two rankings, in which the first counts for more. */
export function fuse(major: Ranked[], minor: Ranked[], limit: number): Ranked[] {
  const fused = new Map<number, Ranked>();
  const add = (ranking: Ranked[], weight: number): void => {
    for (const [at, { seq, id }] of ranking.entries()) {
      fused.set(seq, { seq, id, score: (fused.get(seq)?.score ?? 0) + weight / (RANK_OFFSET + at + 1) });
    }
  };
  add(major, 0.6);
  add(minor, 0.4);
  return best([...fused.values()], limit);
}
