// Compares the tests of any change, with no run.
import { type SandboxUsed, sandboxIn } from "../../checks/sandbox.ts";
import { commitNamed, defaultBranchOf, forkOf, treeOf } from "../../git/changes.ts";
import { takeCheckpoint } from "../../git/checkpoint.ts";
import { emptyTree } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import { commonFolderOf } from "../../git/repository.ts";
import { type Comparison, compare, NO_TESTS } from "../../proof/comparison.ts";
import { describeBaseFault } from "../../view/tests.ts";
import { suiteFor } from "../../workflow/suite.ts";
import { runsFolderIn } from "../../workspace/files.ts";
import { maskSuite } from "../masking.ts";
import { type Bench, faultOfBase, labAt } from "./labs.ts";
import { baseNamed } from "./prove.ts";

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
  const suite = maskSuite(await suiteFor(settings.cwd, settings, "stepgate tests"), settings.secrets);
  const commit = names.commit && (await commitNamed(git, names.commit));
  const { tree, head } = commit
    ? { tree: await treeOf(git, commit), head: commit }
    : await takeCheckpoint(git, { without: runsFolderIn(git.root, settings) });
  const base = names.base
    ? await baseNamed(git, names.base, head ?? names.base)
    : head && ((await forkOf(git, head, (await defaultBranchOf(git))?.refs)) ?? head);
  const baseTree = base ? await treeOf(git, base) : emptyTree(tree);
  const place = { checkout: git.root, gitFolder: commonFolderOf(git.root) as string, hidden: [] };
  const found = { base, commit, tree, command: suite.test.run, sandbox: await sandboxIn(suite.sandbox, settings) };

  const lab = labAt(place, suite, bench);
  const fault = base && (await faultOfBase(place, suite, bench, { tree: baseTree, needsRed: false }, lab));
  if (!fault) return { ...found, comparison: await compare(lab, baseTree, tree) };
  const comparison = { ...NO_TESTS, passed: 0, isByExitCode: false, settings: [] };
  return { ...found, comparison, problem: describeBaseFault(fault, suite, base) };
}
