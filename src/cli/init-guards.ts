// `stepgate init --git-hook` and `--ci`: what refuses a change that has no proof.
import { planCiJob, whyJobLacksStepgate } from "../clients/setup/ci-job.ts";
import { changesFile, type Edit } from "../clients/setup/edit.ts";
import { planGitHook } from "../clients/setup/git-hook.ts";
import { applyEdits } from "../clients/setup/write.ts";
import type { Settings } from "../support/settings.ts";
import { CI_JOB_FILE } from "../workflow/exempt.ts";
import { gitHere } from "./bench.ts";

export interface GuardChoices {
  gitHook?: boolean;
  ci?: "github";
  remove?: boolean;
}

export interface Guards {
  edits: Edit[];
  move?: { from: string; to: string };
  /** The titles of those that are as they should be. */
  unchanged: string[];
  warning?: string;
  apply(): Promise<void>;
}

export async function planGuards({ gitHook, ci, remove = false }: GuardChoices, settings: Settings): Promise<Guards> {
  const git = gitHere(settings);
  const hook = gitHook ? await planGitHook(git, remove) : undefined;
  const job = (ci ? [planCiJob(git.root, CI_JOB_FILE, remove)] : []).filter(changesFile);
  const lack = ci && !remove && whyJobLacksStepgate(git.root);
  return {
    edits: [...(hook ? [hook.edit] : []), ...job],
    move: hook?.move,
    unchanged: [...(gitHook && !hook ? ["The pre-push hook"] : []), ...(ci && job.length === 0 ? ["CI"] : [])],
    warning: lack ? `the job cannot install Stepgate yet. ${lack}` : undefined,
    async apply() {
      await applyEdits(job);
      await hook?.apply();
    },
  };
}
