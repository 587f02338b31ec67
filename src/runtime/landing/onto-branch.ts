// `land`: moves a branch forward to a run's change, once that is proved there.
import type { LandingOutcome } from "../../engine/landing.ts";
import { fastForward, recoverFastForward } from "../../git/fast-forward.ts";
import { GitError } from "../../git/git.ts";
import { tipOf } from "../../git/head.ts";
import { type Errand, fitOnto, followRebase } from "./fitting.ts";

const MOST_TRIES = 5;

export async function landOnto(errand: Errand, onto: string): Promise<LandingOutcome> {
  const { git, lineage, confirm } = errand;
  await recoverFastForward(git);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const from = await tipOf(git, onto);
    if (!from) throw new GitError(`${git.root} has no branch ${onto}. Name one with --onto.`);
    const fit = await fitOnto(errand, onto, from);
    if (fit.kind !== "fits") return fit;
    await confirm();
    if (!(await fastForward(git, { branch: onto, from, to: fit.commit }, `stepgate land ${lineage.first.id}`)))
      continue;
    await followRebase(errand, fit.found.tip, fit.commit);
    return { kind: "landed", onto, commit: fit.commit };
  }
  return { kind: "setAside", reason: `${onto} moved each time that the change had been proved on it.` };
}
