/** One logical line of Python, however many lines of the file it spans. */
export interface Statement {
  indent: number;
  start: number;
  end: number;
  tokens: string[];
}

const TOKEN =
  /#.*|\\\n|[ \t\f]+|[rRbBuUfF]{0,2}(?:"""(?:\\[\s\S]|[^\\])*?(?:"""|$)|'''(?:\\[\s\S]|[^\\])*?(?:'''|$)|"(?:\\[\s\S]|[^\\"\n])*"?|'(?:\\[\s\S]|[^\\'\n])*'?)|[\p{L}\p{N}\p{M}_]+|->|\*\*|\.\.\.|[=!<>]=|[\s\S]/gu;

export function statementsOf(source: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  let [line, indent, depth] = [1, 0, 0];
  for (const [token] of source.matchAll(TOKEN)) {
    const start = line;
    if (token.includes("\n")) line += token.split("\n").length - 1;
    if (token === "\n" && depth <= 0) [current, indent, depth] = [undefined, 0, 0];
    else if (/^(\s|#|\\\n)/.test(token)) indent ||= token.length;
    else {
      if (!current) {
        current = { indent, start, end: line, tokens: [] };
        statements.push(current);
      }
      current.tokens.push(token);
      current.end = line;
      depth += nesting(token);
    }
  }
  return statements;
}

function nesting(token: string): number {
  return "([{".includes(token) ? 1 : ")]}".includes(token) ? -1 : 0;
}

/** Splits tokens at each separator that is outside all brackets. */
export function splitAt(tokens: string[], separator: string): string[][] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token === separator && depth === 0) parts.push([]);
    else parts.at(-1)?.push(token);
    depth += nesting(token);
  }
  return parts;
}

/** The value of a plain string literal, or undefined for any other token. */
export function stringValue(token: string): string | undefined {
  const [, prefix = "", , inside] = /^([ru]?)("""|'''|"|')(.*)\2$/is.exec(token) ?? [];
  if (/r/i.test(prefix)) return inside;
  const escapes: Record<string, string> = { "\n": "", n: "\n", r: "\r", t: "\t" };
  return inside?.replace(/\\(?:([\n\\'"nrt])|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}))/g, (_, plain, hex) =>
    plain ? (escapes[plain] ?? plain) : String.fromCodePoint(Number.parseInt(hex.slice(1), 16)),
  );
}
