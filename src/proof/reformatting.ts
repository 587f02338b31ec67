// Whether a change to a file is one that a formatter could have made.

/** One statement, with any list of names that runs over several lines. */
const IMPORT = /^[ \t]*(import|from|use|using|#include)\b[^\n{(]*(\{[^}]*\}|\([^)]*\))?.*$/gm;
/** Formatters add, drop and swap these. */
const LAYOUT = /[\s'"`\\;,(){}]+/g;
/** A union of types that takes several lines begins with one. */
const FIRST_BAR = /(?<=[=:<])\|(?!\|)/g;

/** Only the layout may differ, and the order of the imports. */
export function isReformatting(before: string, after: string): boolean {
  return substanceOf(before) === substanceOf(after);
}

function substanceOf(text: string): string {
  const imported = new Set(text.match(IMPORT)?.join(" ").split(LAYOUT));
  imported.delete("");
  return `${[...imported].sort().join(" ")}\n${text.replace(IMPORT, "").replace(LAYOUT, "").replace(FIRST_BAR, "")}`;
}
