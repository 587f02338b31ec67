// Compares the tests of any change, with no run, and finds where a change alters which tests are run.
import { posix } from "node:path";
import { valueAt } from "../../base/parse-json.ts";
import { type SandboxUsed, sandboxIn } from "../../checks/sandbox.ts";
import type { Run } from "../../engine/run.ts";
import { commitNamed, treeOf, treeOrEmpty } from "../../git/changes.ts";
import { takeCheckpoint } from "../../git/checkpoint.ts";
import type { Git } from "../../git/git.ts";
import type { ListedTest } from "../../proof/comparing.ts";
import { type Comparison, compare, NO_TESTS } from "../../proof/comparison.ts";
import type { Lab } from "../../proof/lab.ts";
import { CommandFailed } from "../../support/errors.ts";
import { relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { describeBaseFault } from "../../view/tests.ts";
import { guessedTest } from "../../workflow/givers.ts";
import { PROJECT_FILE } from "../../workflow/project-file.ts";
import { suiteToTry } from "../../workflow/trust.ts";
import { AS_TYPED, YamlDocument } from "../../workflow/yaml.ts";
import { runsFolderIn } from "../../workspace/files.ts";
import { maskSuite } from "../masking.ts";
import { BaseProject } from "./base-project.ts";
import { isUsersOwn, partingOf } from "./bases.ts";
import { type Bench, faultOfBase, labAt, placeOfCheckout } from "./labs.ts";
import { folderFromTop } from "./own-evidence.ts";

const JUDGING = ["commands.test", "commands.setup", "files.tests", "results", "copy"];
const NEW_JUDGE = { name: "which tests are run", now: "passes" } as const;

export interface ComparedChange {
  base?: string;
  /** Absent for the working tree. */
  commit?: string;
  tree: string;
  command: string;
  sandbox: SandboxUsed;
  comparison: Comparison;
  /** Why the tests cannot run on the base. */
  problem?: string;
}

export async function compareChange(
  git: Git,
  names: { base?: string; commit?: string },
  bench: Bench,
): Promise<ComparedChange> {
  const { settings } = bench;
  const given = await suiteToTry(settings, "stepgate tests");
  const suite = maskSuite(given, settings.secrets);
  const commit = names.commit && (await commitNamed(git, names.commit));
  const { tree, head } = commit
    ? { tree: await treeOf(git, commit), head: commit }
    : await takeCheckpoint(git, { without: runsFolderIn(git.root, settings) });
  const from = head ?? names.base;
  const chosen = from && (await partingOf(git, from, names.base)).base;
  const base = chosen ?? head;
  const baseTree = await treeOrEmpty(git, base, tree);
  if (!chosen && baseTree === tree)
    throw new CommandFailed(
      "Nothing is uncommitted, and no default branch shows where this change begins. Name its base, as in: stepgate tests HEAD~1",
    );
  const place = placeOfCheckout(git);
  const found = { base, commit, tree, command: suite.test.run, sandbox: await sandboxIn(suite.sandbox, settings) };

  const isUsers = base !== undefined && (await isUsersOwn(git, base, given, settings));
  const lab = labAt(place, suite, bench);
  const fault = base && (await faultOfBase(place, suite, bench, { tree: baseTree, needsRed: false, isUsers }, lab));
  if (!fault) {
    const comparison = await compare(lab, { from: [baseTree], tree });
    const changed = comparison.changed.concat(
      await changesToJudging(lab, comparison.settings, [baseTree, tree], commit !== undefined),
      given.test.run === guessedTest(settings) ? await changeToGuess(git, [baseTree, tree], settings) : [],
    );
    return { ...found, comparison: { ...comparison, changed } };
  }
  const comparison = { ...NO_TESTS, passed: 0, isByExitCode: false, settings: [] };
  return { ...found, comparison, problem: describeBaseFault(fault, suite, base) };
}

/**
 * A run keeps the suite that it began with, so its results say nothing of one that the change brings for later runs. The
 * run has that suite already if a person mended the file and had it retry.
 */
export async function changesToSuite(
  git: Git,
  lab: Lab,
  run: Run,
  { start, tree }: { start: string; tree: string },
  settings: Settings,
): Promise<ListedTest[]> {
  const changed = await changesToJudging(lab, (await lab.sides(start, tree, new Set())).settings, [start, tree], true);
  if (changed.length === 0) return [];
  const wanted = { commit: tree, folder: folderFromTop(run) };
  const brought = await BaseProject.read(git, wanted, settings, (project) => project.suite()).catch(() => undefined);
  const [now, own] = [brought, run.plan.suite].map((suite) =>
    JSON.stringify([suite?.test.run, suite?.setup?.run, suite?.tests, suite?.results, suite?.copy.globs]),
  );
  return now === own ? [] : changed;
}

/** The project's present `test` is what runs, so a change that alters it has chosen its own judge. */
async function changesToJudging(
  lab: Lab,
  settings: string[],
  trees: string[],
  isCommitted: boolean,
): Promise<ListedTest[]> {
  const changed: ListedTest[] = [];
  for (const file of settings.filter((path) => posix.basename(path) === PROJECT_FILE)) {
    const [before, after] = await Promise.all(trees.map((tree) => lab.text(tree, file)));
    const [then, now] = [before, after].map((text = "") => {
      const yaml = new YamlDocument(text);
      const document = yaml.isEmpty ? {} : yaml.read(AS_TYPED);
      return JSON.stringify(JUDGING.map((keys) => valueAt(document, keys.split("."))));
    });
    // A new, uncommitted stepgate.yaml is how the user set this command up, and no part of the change.
    if ((before !== undefined || isCommitted) && then !== now) changed.push({ file, ...NEW_JUDGE });
  }
  return changed;
}

/** A change also chooses its judge if it alters the guessed `test`, as by deleting the script or a language's last test. */
async function changeToGuess(git: Git, trees: string[], settings: Settings): Promise<ListedTest[]> {
  const folder = relativeWithSlashes(git.root, settings.cwd);
  const [before, after] = await Promise.all(
    trees.map((commit) => BaseProject.read(git, { commit, folder }, settings, async (each) => each.guessedTest())),
  );
  if (before === undefined || before === after) return [];
  return [{ file: "", ...NEW_JUDGE, message: `The command that is guessed for the base is: ${before}` }];
}
