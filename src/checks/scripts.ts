// The part of a manifest or a runner's settings that says what is run and how, apart from the dependencies.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isJsonObject } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";

/** The first manifest, with the scripts of the second. */
type Graft = (own: string, other: string) => string;

/** These name dependencies, or are not read by a check, and so are never taken whole from an older tree. */
const DEPENDENCIES = [
  /(^|\/)([^/]*[.-]lock(\.\w+)?|go\.(mod|sum)|setup\.py|requirements\.txt|stepgate\.yaml)$/,
  /(^|\/)(pom\.xml|gradle\.properties|Gemfile|gems\.rb|global\.json|Directory\.\w+\.props)$/,
  /\.(gradle(\.kts)?|gemspec|slnx?|(cs|fs|vb)proj)$/,
];
const LINTER_KEYS = ["eslintConfig", "eslintIgnore", "prettier", "standard", "xo"];
const GRAFTS = new Map<string, Graft>([
  ["package.json", ofKeys("scripts", "jest", "mocha", "ava", "nyc", "c8", ...LINTER_KEYS)],
  ["composer.json", ofKeys("scripts")],
  ["deno.json", ofKeys("tasks")],
  ["pyproject.toml", ofSections(/^\[+tool\.(pytest|coverage|ruff|mypy|pyright|pylint|black|isort)\b/)],
  ["setup.cfg", ofSections(/^\[(tool:pytest|coverage|flake8|pycodestyle|mypy|isort)\b/)],
  // A profile can switch off the check of an overflow, or a debug assertion.
  ["Cargo.toml", ofSections(/^\[(profile|(workspace\.)?lints)\b/)],
]);

export function graftFor(path: string): Graft | undefined {
  return GRAFTS.get(posix.basename(path));
}

export function namesDependencies(path: string): boolean {
  return graftFor(path) !== undefined || DEPENDENCIES.some((name) => name.test(path));
}

function ofKeys(...keys: string[]): Graft {
  return (text, otherText) => {
    const [own, other] = [parseJson(text), parseJson(otherText)];
    if (!isJsonObject(own) || !isJsonObject(other)) return text;
    const differing = keys.filter((key) => !isDeepStrictEqual(own[key], other[key]));
    const grafted = { ...own, ...Object.fromEntries(differing.map((key) => [key, other[key]])) };
    return differing.length > 0 ? `${JSON.stringify(grafted, null, 2)}\n` : text;
  };
}

function ofSections(heading: RegExp): Graft {
  const part = (text: string, isScripts: boolean): string =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => heading.test(section) === isScripts)
      .join("");
  return (own, other) =>
    part(own, true).trim() === part(other, true).trim() ? own : `${part(own, false)}\n${part(other, true)}`;
}
