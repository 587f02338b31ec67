// In Rust, the `#[cfg(test)]` module that ends a file is on the tests' side.

/** With the attributes and comments that belong to it. */
const CONDITIONAL_MODULE =
  /^(?:(?:#\[|\/\/).*\r?\n)*#\[cfg\((.*?)\)\]\s*(?:(?:#\[|\/\/).*\r?\n)*(?:pub(?:\(\w+\))? )?mod \w+\s*([{;])/gm;
const COMMENTS = /\/\/.*|\/\*[\s\S]*?\*\//g;

export function splitRust(source: string): { code: string; tests: string } {
  let end = source.length;
  for (const { index, 0: opening, 1: condition = "", 2: bracket } of [
    ...source.matchAll(CONDITIONAL_MODULE),
  ].reverse()) {
    const rest = source.slice(index + opening.length, end);
    const length = bracket === ";" ? 0 : lengthOfBlock(rest);
    if (!needsTest(condition) || length === undefined || rest.slice(length).replace(COMMENTS, "").trim()) break;
    end = index;
  }
  return { code: source.slice(0, end), tests: source.slice(end) };
}

export function joinRust(code: string, tests: string): string {
  return tests && !code.endsWith("\n") ? `${code}\n${tests}` : code + tests;
}

/** It is `test`, or `all(…)` with that among its own parts. */
function needsTest(condition: string): boolean {
  let parts = /^all\((.*)\)$/.exec(condition)?.[1] ?? condition;
  while (/\([^()]*\)/.test(parts)) parts = parts.replace(/\([^()]*\)/g, "");
  return parts.split(",").some((part) => part.trim() === "test");
}

/** Up to and with the bracket that closes the open block. Brackets in strings, characters and comments do not count. */
export function lengthOfBlock(text: string): number | undefined {
  const tokens = /\/\/.*|\/\*[\s\S]*?\*\/|r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[^']+|\\')'|[{}]/g;
  let depth = 1;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    depth += token === "{" ? 1 : token === "}" ? -1 : 0;
    if (depth === 0) return index + 1;
  }
  return undefined;
}
