// In Rust, the `#[cfg(test)]` module that ends a file is on the tests' side.

/** With the attributes and comments that belong to it. */
const TEST_MODULE =
  /^(?:(?:#\[|\/\/).*\r?\n)*#\[cfg\((?:all\()?test\b.*?\]\s*(?:(?:#\[|\/\/).*\r?\n)*(?:pub(?:\(\w+\))? )?mod \w+\s*([{;])/gm;

export function splitRust(source: string): { code: string; tests: string } {
  let end = source.length;
  for (const { index, 0: opening, 1: bracket } of [...source.matchAll(TEST_MODULE)].reverse()) {
    const rest = source.slice(index + opening.length, end).trimEnd();
    if (bracket === ";" ? rest !== "" : closingOf(rest) !== rest.length - 1) break;
    end = index;
  }
  return { code: source.slice(0, end), tests: source.slice(end) };
}

export function joinRust(code: string, tests: string): string {
  return tests && !code.endsWith("\n") ? `${code}\n${tests}` : code + tests;
}

/** Where the block that is open ends. Brackets in strings, characters and comments do not count. */
function closingOf(text: string): number {
  const tokens = /\/\/.*|\/\*[\s\S]*?\*\/|r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[^']+|\\')'|[{}]/g;
  let depth = 1;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    depth += token === "{" ? 1 : token === "}" ? -1 : 0;
    if (depth === 0) return index;
  }
  return -1;
}
