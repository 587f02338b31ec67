// The two sides of a tree, and the trees that are made of one side of each of two.
import { posix } from "node:path";
import { changeTree, diffTrees, MODE, pathsIn, readBlobs, searchTree, writeBlob } from "../git/entries.ts";
import type { Git } from "../git/git.ts";
import type { Change } from "../proof/chain.ts";
import { mayHoldTests, withInlineTests } from "../proof/inline-tests.ts";
import type { Mix, Sides } from "../proof/lab.ts";
import { isData, isProgram } from "../proof/languages.ts";
import type { Suite } from "../proof/suite.ts";
import { matcherOfGlobs } from "../workspace/patterns.ts";
import { graftFor, namesDependencies } from "./scripts.ts";

/** Their names must fit on one command line. */
const MOST_DATA_FILES = 100;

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
      else if (await this.#differsInline(change)) sides.tests.push(change.path);
    }
    return sides;
  }

  async mix({ code, tests, settings = code, scripts = code, data = code }: Mix, found: Found): Promise<string> {
    const settingsOf = async (tree: string): Promise<Change[]> =>
      (await diffTrees(this.#git, code, tree)).filter(({ path }) => this.#sideOf(path, found) === "settings");
    const changes = await settingsOf(settings);
    for (const change of await settingsOf(scripts)) changes.push(...(await this.#withScripts(change, scripts)));
    for (const change of await diffTrees(this.#git, code, tests)) {
      const isTests = this.#sideOf(change.path, found) === "tests";
      changes.push(...(isTests ? [change] : await this.#withInlineTests(change)));
    }
    return changeTree(this.#git, code, changes.concat(await this.#dataOfTests(code, data, found)));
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

  /**
   * What brings back the other tree's version of each file of data that a test names, or whose folder it does, and no code.
   * Code may load a file beside it by any computed name.
   */
  async #dataOfTests(code: string, other: string, found: Found): Promise<Change[]> {
    const isCode = (path: string): boolean => this.#sideOf(path, found) === "code";
    const data = (await diffTrees(this.#git, code, other)).filter(
      ({ path, after }) => after && isData(path) && isCode(path),
    );
    const programs = data.length > 0 ? (await pathsIn(this.#git, other)).filter(isProgram) : [];
    const foldersOfCode = new Set(programs.filter(isCode).map(posix.dirname));
    const changes = data.filter(({ path }) => !foldersOfCode.has(posix.dirname(path))).slice(0, MOST_DATA_FILES);
    if (changes.length === 0) return [];
    const mentions = await searchTree(this.#git, other, [...new Set(changes.flatMap(({ path }) => spellingsOf(path)))]);
    return changes.filter((change) => {
      const spellings = spellingsOf(change.path);
      const readers = mentions.filter(({ path, text }) => isProgram(path) && spellings.includes(text));
      const sides = new Set(readers.map(({ path }) => this.#sideOf(path, found)));
      return sides.has("tests") && !sides.has("code");
    });
  }

  /** A folder that the other tree lacks is a new package, which keeps its own settings. */
  async #withScripts(change: Change, other: string): Promise<Change[]> {
    const { path, after } = change;
    const graft = graftFor(path);
    if (graft) return this.#rewritten(change, "utf8", graft);
    if (namesDependencies(path)) return [];
    const folder = posix.dirname(path);
    const isInOther = async (): Promise<boolean> =>
      (await pathsIn(this.#git, other)).some((each) => folder === "." || each.startsWith(`${folder}/`));
    return after || (await isInOther()) ? [change] : [];
  }

  async #differsInline(change: Change): Promise<boolean> {
    if (!mayHoldTests(change.path) || isLink(change)) return false;
    const [own, other] = await this.#textsOf(change, "latin1");
    return withInlineTests(change.path, own, other) !== own;
  }

  async #withInlineTests(change: Change): Promise<Change[]> {
    const { path } = change;
    if (!mayHoldTests(path)) return [];
    return this.#rewritten(change, "latin1", (own, other) => withInlineTests(path, own, other));
  }

  /** The first file with some part of the second, if that alters it. */
  async #rewritten(
    change: Change,
    encoding: BufferEncoding,
    rewrite: (own: string, other: string) => string,
  ): Promise<Change[]> {
    const { path, before } = change;
    if (!before || isLink(change)) return [];
    const [own, other] = await this.#textsOf(change, encoding);
    const text = rewrite(own, other);
    if (text === own) return [];
    return [{ path, after: { ...before, id: await writeBlob(this.#git, Buffer.from(text, encoding)) } }];
  }

  async #textsOf({ before, after }: Change, encoding: BufferEncoding): Promise<[string, string]> {
    const blobs = await readBlobs(this.#git, [before?.id ?? "", after?.id ?? ""]);
    const [own = "", other = ""] = blobs.map((blob) => blob?.toString(encoding).replace(/^\uFEFF/, ""));
    return [own, other];
  }
}

function spellingsOf(path: string): string[] {
  const [name = "", folder] = path.split("/").reverse();
  return folder ? [name, `${folder}/`, `${folder}"`, `${folder}'`] : [name];
}

function isLink({ before, after }: Change): boolean {
  return [before?.mode, after?.mode].includes(MODE.link);
}
