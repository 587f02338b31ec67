// BM25's customary constants.
const K1 = 1.2;
const B = 0.75;
/** About a hundred words, once the stop words are gone. */
const PASSAGE_TERMS = 50;

/** BM25's inverse document frequency, for a term in `holders` of a scope's `total` memories. Always positive. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (Math.max(0, total - holders) + 0.5) / (holders + 0.5));
}

interface Match {
  position: number;
  /** Which of the query's terms. */
  term: number;
}

/**
 * A text's score is the BM25 of all of it plus the BM25 of its best passage, so terms that are close together count more.
 * Each text is a list of terms, and `query` has the rarity of each of its terms.
 */
export function scoreTexts(texts: string[][], query: Map<string, number>): number[] {
  const weights = [...query.values()];
  const numbers = new Map([...query.keys()].map((term, number) => [term, number]));
  const meanLength = texts.reduce((sum, terms) => sum + terms.length, 0) / texts.length;
  return texts.map((terms) => {
    const matches: Match[] = [];
    terms.forEach((word, position) => {
      const term = numbers.get(word);
      if (term !== undefined) matches.push({ position, term });
    });
    return (
      bestWindow(matches, weights, terms.length, K1 * (1 - B + (B * terms.length) / meanLength)) +
      bestWindow(matches, weights, PASSAGE_TERMS, K1)
    );
  });
}

/** The highest score of any stretch of `width` terms. The greater the damping, the more repeats a term needs. */
function bestWindow(matches: Match[], weights: number[], width: number, damping: number): number {
  const counts = weights.map(() => 0);
  const worth = (count: number): number => (count * (K1 + 1)) / (count + damping);
  let score = 0;
  const add = (term: number, change: number): void => {
    const count = counts[term] ?? 0;
    counts[term] = count + change;
    score += (weights[term] ?? 0) * (worth(count + change) - worth(count));
  };
  let best = 0;
  let first = 0;
  for (const { position, term } of matches) {
    add(term, 1);
    for (let old = matches[first]; old && old.position <= position - width; old = matches[++first]) add(old.term, -1);
    best = Math.max(best, score);
  }
  return best;
}
