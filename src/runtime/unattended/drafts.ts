// Turns `stepgate run` of a step workflow into runs that are ready to be stored.

import { realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { listNames, quote } from "../../base/text.ts";
import { realPathOf } from "../../checks/place.ts";
import type { Amounts } from "../../engine/amounts.ts";
import { againstMoney, againstTokens } from "../../engine/budget.ts";
import type { Repository } from "../../engine/code.ts";
import { allSteps, type Plan } from "../../engine/plan.ts";
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import type { Origin } from "../../engine/run.ts";
import type { OwnWorktree } from "../../engine/unattended.ts";
import { Git } from "../../git/git.ts";
import { headOf } from "../../git/head.ts";
import { branchNamer } from "../../git/run-branch.ts";
import { uncommittedIn } from "../../git/worktrees.ts";
import { newRunId } from "../../store/run-id.ts";
import { isInside, relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { leftOutOfCommits } from "../../view/code.ts";
import { bindToProject, defaultFolderOf } from "../../workflow/binding.ts";
import { cleanSetupFor } from "../../workflow/suite.ts";
import type { ListedTask } from "../../workflow/task-lists/tasks.ts";
import { type Workflow, withBudget } from "../../workflow/workflow.ts";
import { notBrought } from "../../workspace/brought.ts";
import { launchSteps, titleFrom } from "../launch.ts";
import { repositoryAt } from "../run-folder.ts";

const SLUG_CHARACTERS = 40;

export interface UnattendedRequest {
  workflow: Workflow;
  agent?: string;
  /** One run for each. */
  runs: ListedTask[];
  /** Present for a batch. */
  parallel?: number;
  here: boolean;
  budget?: Amounts;
}

type Place = Pick<Origin, "cwd" | "repository"> & { worktree?: OwnWorktree };

/** Every run is worked out before any is stored, so that one bad line starts nothing. */
export async function draftRuns(
  request: UnattendedRequest,
  settings: Settings,
): Promise<{ origins: Origin[]; warnings: string[] } | Refusal> {
  const { agent, runs, parallel, here, budget } = request;
  const cwd = realpathSync(defaultFolderOf(request.workflow, settings));
  const written = withBudget(request.workflow, parallel === undefined ? budget : undefined);
  const workflow = await bindToProject(written, settings, cwd, agent);
  const objection =
    againstRequest(workflow.plan, request) ??
    (budget?.usd === undefined ? undefined : againstMoney(workflow.plan, agent));
  if (objection) return refuse("invalid_arguments", objection);

  const found = await repositoryAt(cwd, settings);
  // A branch is made from checkpoints, so a run in its own worktree takes them whatever its workflow says.
  const repository = here && workflow.plan.checkpoints === false ? undefined : found;
  if (found && here && runs.length > 1)
    return refuse(
      "invalid_arguments",
      "Runs in one checkout would take each other's changes for their own. Leave out --here.",
    );
  const place =
    repository && !here ? await clonesOf({ cwd, repository }, settings) : (): Place => ({ cwd, repository });
  if (isRefusal(place)) return place;

  const [batchId, origins] = [newRunId().replace("run", "batch"), [] as Origin[]];
  for (const [at, { inputs, where, ...names }] of runs.entries()) {
    const id = newRunId();
    const title = titleFrom(settings.secrets.mask(names.title ? { title: names.title } : inputs));
    const { worktree, ...folders } = place(id, title ?? workflow.plan.name);
    const batch = parallel === undefined ? undefined : { id: batchId, number: at + 1, parallel, budget };
    const details = { id, title, issue: names.issue, ...folders, unattended: { agent, worktree, batch } };
    const launch = launchSteps(workflow, inputs, details, settings);
    if (isRefusal(launch)) return where ? refuse(launch.code, `${where}: ${launch.message}`) : launch;
    origins.push(launch.origin);
  }
  const uncommitted = repository ? await uncommittedIn(new Git(repository.worktree, settings.env)) : [];
  const hasTokens = (budget?.tokens ?? workflow.plan.budget?.tokens) !== undefined;
  const subfolder = found && relative(found.worktree, cwd);
  const own = origins[0]?.unattended?.worktree;
  const warnings = [
    ...(own
      ? await notBrought(new Git(own.checkout, settings.env), relativeWithSlashes(own.checkout, cwd), own.base)
      : []),
    uncommitted.length > 0 &&
      (here
        ? leftOutOfCommits(uncommitted)
        : "Runs begin from your last commit, so they do not have your uncommitted changes."),
    hasTokens && againstTokens(workflow.plan, agent),
    Boolean(subfolder) &&
      `Runs work in ${subfolder}, so a client may not let its agent edit the rest of the repository.`,
    !found && runs.length > 1 && `${cwd} is in no Git repository, so all the runs work in that one folder.`,
  ];
  return { origins, warnings: warnings.filter((warning) => typeof warning === "string") };
}

function againstRequest(plan: Plan, { agent }: UnattendedRequest): string | undefined {
  const left = agent === undefined ? allSteps(plan).filter((step) => !step.agent && !step.task && !step.forEach) : [];
  if (left.length === 0) return undefined;
  const advice = "Give one with --agent, or ask your own agent to start the workflow, with start_workflow.";
  return `${quote(plan.name)} is a step workflow, and names no agent for ${listNames(left.map(({ id }) => id))}. ${advice}`;
}

/** Gives the place of each run. Nothing is made there until the run starts. */
async function clonesOf(
  { cwd, repository }: { cwd: string; repository: Repository },
  settings: Settings,
): Promise<((id: string, title: string) => Place) | Refusal> {
  const checkout = repository.worktree;
  const git = new Git(checkout, settings.env);
  const { commit: base, branch: from } = await headOf(git);
  if (!base)
    return refuse("invalid_arguments", `${checkout} has no commit to branch from. Commit first, or use --here.`);
  const { copy, setup: given } = await cleanSetupFor(cwd, settings);
  const folder = (given && relativeWithSlashes(cwd, join(checkout, given.folder))) || undefined;
  const setup = given && { run: settings.secrets.toReferences(given.run), folder };
  const [shelf, freeName] = [realPathOf(settings.clonesDir), await branchNamer(git)];
  if (isInside(checkout, shelf))
    return refuse(
      "invalid_arguments",
      `Runs cannot work in ${shelf}, which lies in the project. Set WORKFLOWS_WORK_DIR to another folder.`,
    );
  return (id, title) => {
    const tag = id.slice("run_".length);
    const path = join(shelf, `${basename(checkout)}-${tag}`);
    const branch = freeName(`stepgate/${[...slugOf(title), tag.slice(0, 6)].join("-")}`);
    const worktree = { path, branch, base, from, checkout, copy, setup };
    return { cwd: join(path, relative(checkout, cwd)), repository: { ...repository, worktree: path }, worktree };
  };
}

/** Only words that every file system and Git host takes. */
function slugOf(title: string): string[] {
  const plain = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.slice(0, SLUG_CHARACTERS).match(/[a-z0-9]+/g) ?? [];
}
