// The two sides of a tree, and the trees that are made of one side of each of two.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isJsonObject } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";
import { changeTree, diffTrees, MODE, pathsIn, readBlobs, writeBlob } from "../git/entries.ts";
import type { Git } from "../git/git.ts";
import type { Change } from "../proof/chain.ts";
import type { Mix, Sides } from "../proof/lab.ts";
import { joinRust, splitRust } from "../proof/rust-tests.ts";
import type { Suite } from "../proof/suite.ts";
import { matcherOfGlobs } from "../workspace/patterns.ts";

/** These name dependencies, or are not read by a check, and so are never taken from an older tree. */
const DEPENDENCIES = [
  /(^|\/)([^/]*[.-]lock(\.\w+)?|Cargo\.toml|go\.(mod|sum)|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|stepgate\.yaml)$/,
  /(^|\/)(pom\.xml|gradle\.properties|Gemfile|gems\.rb|global\.json|Directory\.\w+\.props)$/,
  /\.(gradle(\.kts)?|gemspec|slnx?|(cs|fs|vb)proj)$/,
];
/** These name dependencies too, so only the key with their scripts is taken. */
const SCRIPT_KEYS = new Map([
  ["package.json", "scripts"],
  ["composer.json", "scripts"],
  ["deno.json", "tasks"],
]);

type Found = ReadonlySet<string>;
type Matcher = (path: string) => boolean;

export class TreeSides {
  readonly #git: Git;
  readonly #isTest: Matcher;
  readonly #isSetting: Matcher;
  readonly #isCode: Matcher;
  readonly #withTests = new Map<string, boolean>();

  constructor(git: Git, { tests, settings, code }: Suite) {
    this.#git = git;
    this.#isTest = matcherOfGlobs(tests);
    this.#isSetting = matcherOfGlobs(settings);
    this.#isCode = matcherOfGlobs(code ? [code] : []);
  }

  async sides(from: string, to: string, found: Found): Promise<Sides> {
    const sides: Sides = { tests: [], settings: [] };
    for (const change of await diffTrees(this.#git, from, to)) {
      const side = this.#sideOf(change.path, found);
      if (side !== "code") sides[side].push(change.path);
      else if (isRust(change)) {
        const [before, after] = await this.#halvesOf(change);
        if (before.tests !== after.tests) sides.tests.push(change.path);
      }
    }
    return sides;
  }

  async mix({ code, tests, settings = code, scripts = code }: Mix, found: Found): Promise<string> {
    const settingsOf = async (tree: string): Promise<Change[]> =>
      (await diffTrees(this.#git, code, tree)).filter(({ path }) => this.#sideOf(path, found) === "settings");
    const changes = await settingsOf(settings);
    for (const change of await settingsOf(scripts)) {
      const key = SCRIPT_KEYS.get(posix.basename(change.path));
      if (key) changes.push(...(await this.#scriptsOf(change, key)));
      else if (change.after && !DEPENDENCIES.some((name) => name.test(change.path))) changes.push(change);
    }
    for (const change of await diffTrees(this.#git, code, tests)) {
      const { path, before } = change;
      if (this.#sideOf(path, found) === "tests") changes.push(change);
      else if (before && isRust(change)) {
        const [own, other] = await this.#halvesOf(change);
        const bytes = Buffer.from(joinRust(own.code, other.tests), "latin1");
        if (own.tests !== other.tests)
          changes.push({ path, after: { ...before, id: await writeBlob(this.#git, bytes) } });
      }
    }
    return changeTree(this.#git, code, changes);
  }

  /** If the project's `code` names no file, all but the tests and the settings go. */
  async withoutCode(tree: string, found: Found): Promise<string> {
    const others = (await pathsIn(this.#git, tree)).filter((path) => this.#sideOf(path, found) === "code");
    const named = others.filter(this.#isCode);
    const removals = (named.length > 0 ? named : others).map((path) => ({ path }));
    return changeTree(this.#git, tree, removals);
  }

  async hasTestFiles(tree: string): Promise<boolean> {
    const isTest = (path: string): boolean => this.#isTest(path) || path.endsWith(".rs");
    if (!this.#withTests.has(tree)) this.#withTests.set(tree, (await pathsIn(this.#git, tree)).some(isTest));
    return this.#withTests.get(tree) === true;
  }

  #sideOf(path: string, found: Found): "tests" | "settings" | "code" {
    return found.has(path) || this.#isTest(path) ? "tests" : this.#isSetting(path) ? "settings" : "code";
  }

  /** The first manifest, with the scripts of the second. */
  async #scriptsOf({ path, before, after }: Change, key: string): Promise<Change[]> {
    const blobs = before && after ? await readBlobs(this.#git, [before.id, after.id]) : [];
    const [own, other] = blobs.map((blob) => parseJson(new TextDecoder().decode(blob)));
    if (!before || !isJsonObject(own) || !isJsonObject(other) || isDeepStrictEqual(own[key], other[key])) return [];
    const bytes = Buffer.from(`${JSON.stringify({ ...own, [key]: other[key] }, null, 2)}\n`);
    return [{ path, after: { ...before, id: await writeBlob(this.#git, bytes) } }];
  }

  async #halvesOf({ before, after }: Change): Promise<[ReturnType<typeof splitRust>, ReturnType<typeof splitRust>]> {
    const blobs = await readBlobs(this.#git, [before?.id ?? "", after?.id ?? ""]);
    const [one = "", other = ""] = blobs.map((blob) => blob?.toString("latin1"));
    return [splitRust(one), splitRust(other)];
  }
}

function isRust({ path, before, after }: Change): boolean {
  return path.endsWith(".rs") && ![before?.mode, after?.mode].includes(MODE.link);
}
