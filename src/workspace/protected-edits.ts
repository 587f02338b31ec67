// `protect` compares files only while its step is active, and a step that starts again is sealed afresh. This finds the
// edits that got past it in those ways. They keep a run from its proof until a person accepts them.
import { makesCommits } from "../engine/carrying.ts";
import { type LiftedSeals, lastNumberOf, type ProtectedEdits, type Seal } from "../engine/code.ts";
import { findStep, type Run, type Step } from "../engine/run.ts";
import { isLastChecked } from "../engine/testimony.ts";
import { listFiles } from "../git/diff.ts";
import { baseOf } from "../git/entries.ts";
import { isAcceptedSince } from "../proof/chain.ts";
import type { UnlessKept } from "../proof/kept-files.ts";
import type { Chain } from "./chain.ts";
import { matcherOf } from "./patterns.ts";
import { breachedPaths } from "./protection.ts";
import { treeAt } from "./trees.ts";

const MOST_LISTED = 5000;

/** `editsIn` gives the files that should not be as they are at the end of a chain. They were so by checkpoint `number + 1`. */
interface Suspicion extends UnlessKept {
  step: string;
  number: number;
  editsIn(chain: Chain): Promise<string[]>;
}

export async function protectedEditsOf(run: Run, chain: Chain): Promise<ProtectedEdits[]> {
  const edits = new Map<string, ProtectedEdits>();
  for (const { number, editsIn, ...whose } of suspicionsOf(run, chain)) {
    const still = isAcceptedSince(chain.links, number) ? [] : await editsIn(chain);
    if (still.length === 0) continue;
    const then = new Set(await editsIn(chain.upTo(number + 1)));
    const restored = await chain.changesSince(number, (by) => by.kind === "restore" && by.target <= number);
    for (const { path } of restored) then.delete(path);
    const files = still.filter((path) => then.has(path));
    const key = JSON.stringify(whose);
    const all = [...new Set([...(edits.get(key)?.files ?? []), ...files])];
    // A commit is searched for each file that it may keep, so none of those is left off.
    if (files.length > 0) edits.set(key, { ...whose, files: whose.unlessKept ? all : all.slice(0, MOST_LISTED) });
  }
  return [...edits.values()];
}

function suspicionsOf(run: Run, chain: Chain): Suspicion[] {
  const { steps, code } = run;
  const isWaived = (step: Step | undefined): boolean => step?.verdict?.kind === "waived";
  const standing = steps.flatMap(({ plan, seals, status }): LiftedSeals | [] =>
    seals?.protect && status === "completed"
      ? { step: plan.id, seals: { ...seals, readOnly: undefined }, number: lastNumberOf(code), hadCompleted: true }
      : [],
  );
  // The checks are run again on the final code, which says little if what they rest on has been weakened since.
  // Any step before the last checks may write what an earlier one protects.
  const held = [...(code?.lifted ?? []), ...standing].filter(({ step, hadCompleted }) => {
    const now = findStep(run, step);
    return !isWaived(now) && (!hadCompleted || (now && isLastChecked(run, now)));
  });
  // This gate compares with the base, and so has judged what no step did.
  const isCompared = steps.some(({ plan, status }) => plan.tests && status !== "skipped");
  const unseen = (isCompared ? [] : steps).flatMap((step) => {
    const seal = step.seals?.protect;
    if (!seal) return [];
    // The server's commits leave out what was uncommitted.
    const takesInUncommitted = isLastChecked(run, step) && !makesCommits(run);
    return [...afterEachEnd(step, seal, chain), ...(takesInUncommitted ? [beforeStart(step, seal)] : [])];
  });
  return [...held.map(againstSeals), ...unseen];
}

function againstSeals({ step, seals, number }: LiftedSeals): Suspicion {
  const editsIn = async (chain: Chain): Promise<string[]> => {
    // A file that Git has been made to ignore is still on the disk, but in no commit.
    const hidden = seals.protect?.checkpoint
      ? await removedBetween(chain, seals.protect, await treeAt(chain, seals.number, false), chain.latest.tree)
      : [];
    return [...(await breachedPaths({ seals }, chain)), ...hidden];
  };
  return { step, number, editsIn };
}

function afterEachEnd({ plan }: Step, seal: Seal, chain: Chain): Suspicion[] {
  const begun = chain.links.find(({ author }) => author.kind === "step")?.number ?? Infinity;
  // A file that no checkpoint shows is in no commit either.
  const patterns = seal.patterns.map((pattern) => ({ ...pattern, onDisk: undefined }));
  return chain.links.flatMap(({ author, number: next }) => {
    if (author.kind !== "nobody" || next <= begun) return [];
    const number = next - 1;
    const protect = { patterns, checkpoint: chain.upTo(number).latest, hashes: {} };
    return againstSeals({ step: plan.id, seals: { protect, covers: {}, number }, number });
  });
}

/** Only deletions, since a user may well write a failing test and then start a run. */
function beforeStart({ plan }: Step, seal: Seal): Suspicion {
  const editsIn = (chain: Chain): Promise<string[]> =>
    removedBetween(chain, seal, baseOf(chain.upTo(1).latest), chain.latest.tree);
  return { step: plan.id, unlessKept: true, number: 0, editsIn };
}

/** A file that has moved to another protected place is not removed. */
async function removedBetween({ git }: Chain, { patterns }: Seal, from: string, to: string): Promise<string[]> {
  const isProtected = matcherOf(patterns);
  return (await listFiles(git, from, to))
    .flatMap(({ path, status, renamed_from }) =>
      status === "deleted" ? path : isProtected(path) ? [] : (renamed_from ?? []),
    )
    .filter(isProtected);
}
