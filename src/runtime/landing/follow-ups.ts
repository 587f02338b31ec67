// Drafts the run that revises a change, proves a person's commits on it, or mends it where it no longer fits.
import { basename, dirname, join } from "node:path";
import { headlineOf } from "../../base/text.ts";
import type { FollowUp } from "../../engine/follow-up.ts";
import type { Plan } from "../../engine/plan.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import type { Origin, Person, Run } from "../../engine/run.ts";
import type { OwnWorktree } from "../../engine/unattended.ts";
import { commitNamed, treeOf } from "../../git/changes.ts";
import { pin } from "../../git/pins.ts";
import { lineToCheckOut, lineToFindMarkers, lineToList, mergeOnto, messagesOf } from "../../git/rebase.ts";
import { newRunId } from "../../store/run-id.ts";
import { bindAgents } from "../../workflow/bind-agents.ts";
import { profilesFor } from "../../workflow/binding.ts";
import { byHandPlan, mendPlan, revisionPlan, type Story } from "../../workflow/follow-up-plan.ts";
import { readablePatch } from "../../workspace/recording.ts";
import { maskPlan } from "../masking.ts";
import { folderFromTop } from "../proof/own-evidence.ts";
import { witnessOf } from "../proof/witnesses.ts";
import { type Errand, type Found, findChange, notAsLeft } from "./fitting.ts";

const PATCH_BYTES = 50_000;
const BY_HAND = "Take in what was committed to the branch by hand.";

export interface FollowUpRequest {
  by: Person;
  /** By default, the one that did the run. */
  agent?: string;
  /** For a revision. Without one, the person's own commits on the branch are the revision. */
  comment?: string;
  /** For a mend: the branch, and why the change does not fit there. */
  misfit?: { onto: string; reason: string };
}

export async function draftFollowUp(errand: Errand, request: FollowUpRequest): Promise<Origin | Refusal> {
  const { git, lineage, bench } = errand;
  const [{ settings }, { by, misfit }, { first, latest }] = [bench, request, lineage];
  const found = await findChange(errand);
  const objection = await againstFollowing(errand, found, request);
  if (objection) return refuse("invalid_arguments", objection);

  const [id, witness] = [newRunId(), found.witness ?? witnessOf(latest)];
  const [{ testimony, run = latest }, own] = [witness, latest.unattended?.worktree as OwnWorktree];
  const target = misfit && (await commitNamed(git, misfit.onto));
  const asked = request.comment && settings.secrets.maskText(request.comment);
  // The proof quotes it, so nobody takes a person's commits for the agent's.
  const comment = found.witness ? asked : [asked, BY_HAND].filter(Boolean).join("\n\n");
  const tree = found.witness ? await treeOf(git, found.tip) : (testimony.trees[0] as string);
  const follows: FollowUp = {
    ...{ kind: misfit ? "mend" : "revision", first: first.follows?.first ?? first.id, by: by.name, comment },
    tip: found.tip,
    began: target ?? found.start,
    showing: { tree, tests: testimony.showings.at(-1)?.tests ?? [] },
    earlier: { testimony, plan: witness.plan as Plan, changes: changesIn(run) },
  };
  await pin(git, id, [tree]);
  const there = { ...settings, cwd: join(git.root, folderFromTop(run)) };
  const plan = await planFor(errand, { id, run, found, target, request: { ...request, comment: asked } });
  const agent = request.agent ?? run.unattended?.agent;
  const profiles = { ...plan.agents, ...(request.agent && (await profilesFor(there.cwd, there))) };

  const tag = id.slice("run_".length);
  const path = join(dirname(own.path), `${basename(git.root)}-${tag}`);
  const branch = misfit ? `${first.unattended?.worktree?.branch}-mend-${tag.slice(0, 6)}` : found.branch;
  const worktree = { ...own, path, branch, base: target ?? found.tip, checkout: git.root };
  return {
    ...{ id, follows, inputs: first.inputs, issue: first.issue, server: first.server },
    title: headlineOf(comment ? `Revise: ${comment}` : `Mend: ${first.title ?? first.plan.name}`, 120),
    plan: maskPlan(bindAgents(plan, profiles, agent), settings.secrets),
    cwd: join(path, folderFromTop(run)),
    repository: { worktree: path, gitFolder: run.repository?.gitFolder as string },
    unattended: { agent, worktree },
  };
}

function changesIn({ follows, steps }: Run): FollowUp["earlier"]["changes"] {
  const own = steps.flatMap(({ plan, changes }) =>
    changes?.files.length ? { step: plan.id, files: changes.files, more: changes.more } : [],
  );
  return [...(follows?.earlier.changes ?? []), ...own];
}

async function againstFollowing(
  { git, lineage }: Errand,
  found: Found,
  { agent, comment, misfit }: FollowUpRequest,
): Promise<string | undefined> {
  const [{ latest }, isEmpty] = [lineage, found.start === found.tip];
  // A mend would make one commit of the agent's out of a person's.
  if (!found.witness && (isEmpty || misfit)) return notAsLeft(git, lineage, found);
  if (isEmpty) return `${latest.id} changed nothing, so start a new run.`;
  if (!comment && !misfit)
    return found.witness && `Say in the comment what is to change, or commit it to ${found.branch} yourself.`;
  return (agent ?? latest.unattended?.agent) ? undefined : "Say which agent is to do it, with --agent.";
}

async function planFor(
  { git, bench }: Errand,
  {
    id,
    run,
    found,
    target,
    request,
  }: { id: string; run: Run; found: Found; target?: string; request: FollowUpRequest },
): Promise<Plan> {
  const [{ secrets }, { misfit, comment = "" }] = [bench.settings, request];
  if (!misfit && !comment) return byHandPlan(run, lineToList(found));
  const { patch } = await readablePatch(git, { from: found.start, to: found.tip }, { secrets, mostBytes: PATCH_BYTES });
  const story: Story = { patch, messages: await messagesOf(git, found) };
  if (!misfit || !target) return revisionPlan(run, story, comment);
  const merge = await mergeOnto(git, found, target);
  await pin(git, id, [merge.tree]);
  const findMarkers = merge.conflicts.length > 0 ? lineToFindMarkers(merge) : undefined;
  return mendPlan(run, story, {
    ...misfit,
    checkOut: await lineToCheckOut(git, target, merge.tree),
    findMarkers,
  });
}
