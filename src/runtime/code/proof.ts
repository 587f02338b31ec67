// Finds the run that a commit came out of, or else the nearest, and says how the two differ.
import type { RunEvent } from "../../engine/events.ts";
import type { Plan } from "../../engine/plan.ts";
import { gapsInProof, isFinal, lastChecked, type Proof } from "../../engine/proof.ts";
import type { Run } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { diffTrees } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import { isInside } from "../../support/paths.ts";

const SEARCHED_COMMITS = "50";

export interface RunSource {
  /** Latest first. */
  summaries: RunSummary[];
  load(id: string): Promise<Run | undefined>;
  events(id: string): Promise<RunEvent[]>;
}

/** The plan whose gates a run must have had. It depends on the run's folder, from which the project's names are seen. */
type RequiredPlan = (run: Run) => Promise<Plan>;

/** `ref` is the full name of the branch that was asked for, if one was. The run that made that branch is then meant. */
export async function findProof(
  git: Git,
  { commit, ref }: { commit: string; ref: string },
  source: RunSource,
  requiredOf?: RequiredPlan,
): Promise<Proof> {
  const tree = await git.text(["rev-parse", `${commit}^{tree}`]);
  const proofs: Proof[] = [];
  const ofBranch = source.summaries.find(({ branch }) => branch && ref.endsWith(`/${branch}`))?.run_id;
  for (const id of new Set([
    ...(ofBranch ? [ofBranch] : []),
    ...(await candidates(git, commit, tree, source.summaries)),
  ])) {
    const run = await source.load(id);
    if (!run) continue;
    const proof = { commit, tree, run, ...(await compare(git, run, tree, await requiredOf?.(run))) };
    if (proof.gaps.length === 0) return proof;
    proofs.push(proof);
  }
  const nearest =
    proofs.find(({ run }) => run?.id === ofBranch) ??
    proofs.toSorted((one, other) => distanceOf(one) - distanceOf(other))[0];
  return nearest ?? { commit, tree, gaps: ["No completed run ended on this commit's tree."], differing: [] };
}

/** In files. Where a clone lacks the run's checkpoints they cannot be counted. */
function distanceOf({ isSameCode, differing }: Proof): number {
  return isSameCode ? 0 : differing.length || Number.MAX_SAFE_INTEGER;
}

/** The runs that ended on the tree; or else those that the latest commits name, and the latest in this worktree. */
async function candidates(git: Git, commit: string, tree: string, summaries: RunSummary[]): Promise<string[]> {
  const format = "--format=%(trailers:key=Stepgate-Run,valueonly)";
  const [named] = (await git.text(["log", format, "-n", SEARCHED_COMMITS, commit])).match(/\S+/) ?? [];
  const exact = summaries.filter(({ trees }) => trees?.includes(tree));
  const completed = summaries.filter(({ trees, status }) => trees && status === "completed");
  const nearest = [
    ...summaries.filter(({ run_id }) => run_id === named),
    ...completed.filter(({ cwd }) => isInside(git.root, cwd)).slice(0, 1),
  ];
  // Several runs can end on the same files, and then the one that made the commit is meant.
  const rankOf = ({ status, run_id }: RunSummary): number => (status !== "completed" ? 2 : run_id === named ? 0 : 1);
  return [...exact.toSorted((one, other) => rankOf(one) - rankOf(other)), ...nearest].map(({ run_id }) => run_id);
}

async function compare(
  git: Git,
  run: Run,
  tree: string,
  required?: Plan,
): Promise<Pick<Proof, "gaps" | "differing" | "isSameCode">> {
  const gaps = gapsInProof(run, required);
  const final = run.code?.final;
  if (!final) return { gaps, differing: [] };
  // A clone lacks the run's checkpoints, and can then compare only their ids.
  const pathsBetween = (from: string, to: string): Promise<string[] | undefined> =>
    diffTrees(git, from, to).then(
      (all) => all.filter(({ path, after }) => after || !final.untouched.includes(path)).map(({ path }) => path),
      () => undefined,
    );
  const edited =
    tree === final.bareTree
      ? []
      : ((final.reverted ? undefined : await pathsBetween(final.checkpoint.tree, tree)) ??
        (await pathsBetween(final.bareTree, tree)));
  if (edited?.length !== 0)
    return { gaps: ["The commit is not the code that the run ended on.", ...gaps], differing: edited ?? [] };
  const checked = lastChecked(run.steps).flatMap(({ lastChecks = [] }) => lastChecks);
  const other = checked.find((each) => each.tree && !isFinal(run, each))?.tree;
  return { gaps, isSameCode: true, differing: (other && (await pathsBetween(other, final.checkpoint.tree))) || [] };
}
