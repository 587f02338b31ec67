// Whether a change to a file is one that a formatter could have made.
import { CORE_SCHEMA, loadAll } from "js-yaml";
import { substanceOfCode } from "./code-substance.ts";
import { BRACES, PYTHON, RUST } from "./code-tree.ts";

/** What must stay the same, by the end of the file's name. In any other file, white space may mean something. */
const SUBSTANCES: [RegExp, (text: string) => string][] = [
  [
    /\.([cm]?[jt]sx?|json[c5]?|vue|svelte|s?css|less|go|java|kts?|scala|swift|dart|php|cs|cc|[ch](pp)?)$/,
    (text) => substanceOfCode(text, BRACES),
  ],
  [/\.rs$/, (text) => substanceOfCode(text, RUST)],
  [/\.pyi?$/, (text) => substanceOfCode(text, PYTHON)],
  [/\.ya?ml$/, valuesOfYaml],
  [/\.(md|html)$/, (text) => text.replace(/\s+/g, " ")],
];

export function isReformatting(path: string, before: string, after: string): boolean {
  const [one, other] = [withCleanLineEnds(before), withCleanLineEnds(after)];
  const substanceOf = SUBSTANCES.find(([ending]) => ending.test(path))?.[1];
  return one === other || (substanceOf !== undefined && substanceOf(one) === substanceOf(other));
}

function withCleanLineEnds(text: string): string {
  return `${text}\n`.replace(/(?<![ \t\r])[ \t\r]+\n/g, "\n").replace(/(?<!\n)\n+$/, "\n");
}

function valuesOfYaml(text: string): string {
  try {
    return JSON.stringify(loadAll(text, { schema: CORE_SCHEMA }));
  } catch {
    return text;
  }
}
