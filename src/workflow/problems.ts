const MOST_SHOWN = 50;
/** The list is long, and the same for each step. */
const KNOWN_KEYS = / Known keys: .*$/;

export interface Located {
  line: number;
  column: number;
  message: string;
}

export class InvalidDocument extends Error {
  /** In the order in which they stand in the file. */
  readonly problems: Located[];

  constructor(problems: Located[]) {
    const sorted = problems.toSorted((a, b) => a.line - b.line || a.column - b.column);
    const listed = new Set<string>();
    const once = (keys: string): string => {
      if (listed.has(keys)) return "";
      listed.add(keys);
      return keys;
    };
    const lines = sorted.slice(0, MOST_SHOWN).map((problem) => describe(problem).replace(KNOWN_KEYS, once));
    if (sorted.length > MOST_SHOWN) lines.push(`And ${sorted.length - MOST_SHOWN} more.`);
    super(lines.join("\n"));
    this.problems = sorted;
  }
}

export function describe({ line, column, message }: Located): string {
  return `line ${line}, column ${column}: ${message}`;
}

/** The workflow is valid, but names something that this project does not give. */
export class UnboundName extends Error {}
