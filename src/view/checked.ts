// Who vouches for a step, and what its checks are still worth. The page, `stepgate show` and the report all go by this.
import { isVerified, type Run, type Step } from "../engine/run.ts";
import { hasSameFiles } from "../proof/chain.ts";

/** `broken` checks have failed since. `outdated` ones did not run on the approved files, or on the final ones. */
export type Checked = "verified" | "broken" | "outdated";

export const CHECKED_IN_WORDS: Record<Checked, string> = {
  verified: "verified",
  broken: "its checks have since failed",
  outdated: "checked on earlier files",
};

/** Why a step counts as completed. The server `ran` a block or a loop, and only the agent's word is behind `reported`. */
export type Basis = "waived" | "verified" | "approved" | "ran" | "reported";

export function basisOf(step: Step): Basis | undefined {
  const { status, verdict, plan } = step;
  if (status !== "completed") return undefined;
  if (isVerified(step)) return "verified";
  return verdict?.kind ?? (plan.task || plan.forEach ? "ran" : "reported");
}

/** `confirmed` are the steps whose checks the run's proof has seen pass on the final code. */
export function checkedOf(run: Run, step: Step, confirmed: string[] = []): Checked | undefined {
  if (!step.verified) return undefined;
  if (!isVerified(step)) return "broken";
  return isOutdated(run, step) && !confirmed.includes(step.plan.id) ? "outdated" : "verified";
}

/** Changes that only a check or the set-up made do not count. */
function isOutdated({ code }: Run, step: Step): boolean {
  const [checked, last] = [step.lastChecks?.at(-1)?.tree, code?.final?.checkpoint.tree ?? step.approved?.tree];
  if (!code || !checked || !last || checked === last) return false;
  const linksUpTo = (tree: string): number => code.links.findLastIndex(({ to }) => to.tree === tree) + 1;
  const since = code.links.slice(linksUpTo(checked), linksUpTo(last)).filter(({ from, to }) => !hasSameFiles(to, from));
  return since.length === 0 || since.some(({ author }) => author.kind !== "check" && author.kind !== "setUp");
}
