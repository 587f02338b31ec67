// Clients run the step tools unasked, so those tools start only what a person has seen.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gatesOf } from "../engine/gate-list.ts";
import { allSteps, type FileEntry, mapSteps, type Plan } from "../engine/plan.ts";
import type { Suite } from "../proof/suite.ts";
import { CommandFailed } from "../support/errors.ts";
import { isInside } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { projectId } from "./project-folders.ts";
import { suiteFor } from "./suite.ts";
import type { Workflow } from "./workflow.ts";

export function needsTrust(plan: Plan): boolean {
  return allSteps(plan).some(({ verify, tests, task, commit, agent }) => verify || tests || task || commit || agent);
}

/** What a grant covers: the steps, their order, and all that they run and are held to. Not their wording. */
export function trustDigest(plan: Plan): string {
  // Folders are left out, since a grant holds in every folder of its repository.
  const steps = allSteps(plan).map((step) => {
    const { id, stage, group, needs, next, verify, task } = step;
    return [id, stage, group, needs, next, gatesOf(step, "trust"), (verify || task) && step.with];
  });
  const profiles = Object.entries(plan.agents ?? {}).map(([name, profile]) => [
    name,
    { ...profile, folder: undefined },
  ]);
  const agents = profiles.length > 0 ? [profiles, plan.budget] : [];
  const suite = plan.suite ? [suiteDigest(plan.suite)] : [];
  return sha256(JSON.stringify([steps, plan.jumps, plan.checkpoints, plan.outputs, ...agents, ...suite]));
}

/** A suite is trusted once any workflow with a `tests` gate has been trusted with it. */
export function isSuiteTrusted(suite: Suite, settings: Settings): boolean {
  return existsSync(recordOf(suiteDigest(suite), settings));
}

/** Whether an agent may have the project's tests run, outside any workflow. */
export function areTestsTrusted(settings: Settings): Promise<boolean> {
  return suiteFor(settings.cwd, settings, "It").then(
    (suite) => isSuiteTrusted(suite, settings),
    () => false,
  );
}

/** For a person's command, which needs no trust. But a stranger's `sandbox` must not take the place of one that works. */
export async function suiteToTry(settings: Settings, subject: string): Promise<Suite> {
  const suite = await suiteFor(settings.cwd, settings, subject);
  if (suite.sandbox === "auto" || isSuiteTrusted(suite, settings)) return suite;
  const { sandboxIn } = await import("../checks/sandbox.ts");
  if ((await sandboxIn("auto", settings)).kind === "none") return suite;
  throw new CommandFailed(
    `stepgate.yaml would run this project's tests with \`sandbox: ${JSON.stringify(suite.sandbox)}\`, which you have not trusted. To allow that, run \`stepgate trust fix-bug\`. To keep the usual sandbox, take the line out.`,
  );
}

/** The workflow must have been bound to its project. */
export function isTrusted(workflow: Pick<Workflow, "plan" | "file" | "includedFiles">, settings: Settings): boolean {
  const { plan, file, includedFiles = [] } = workflow;
  if (!needsTrust(plan)) return true;
  const folders = settings.templatePaths.filter(existsSync).map((folder) => realpathSync(folder));
  const isVouchedFor = (path: string | undefined): boolean => folders.some((folder) => path && isInside(folder, path));
  const isGranted = (digest: string): boolean => existsSync(recordOf(digest, settings));
  return [file, ...includedFiles].every(isVouchedFor) || digestsOf(plan).some(isGranted);
}

/** One file per grant, outside the project, so that a clone cannot bring its own trust and no two writers clash. */
export function recordTrust({ plan, file }: Workflow, settings: Settings): void {
  const grant = { format: 2, project: settings.cwd, workflow: plan.name, file, trusted_at: new Date().toISOString() };
  for (const digest of [...digestsOf(plan), ...(plan.suite ? [suiteDigest(plan.suite)] : [])]) {
    const record = recordOf(digest, settings);
    mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
    writeFileSync(record, `${JSON.stringify(grant, null, 2)}\n`, { mode: 0o600 });
  }
}

/** Grants and runs from before format 4 know a guessed list only by its globs, so a plan is also named in that way. */
function digestsOf(plan: Plan): string[] {
  const byGlobs = (entries: FileEntry[] | undefined): FileEntry[] | undefined =>
    entries?.map((entry) => (typeof entry === "string" ? entry : { ...entry, guessedFor: undefined }));
  const steps = mapSteps(plan.steps, (step) => ({
    ...step,
    protect: byGlobs(step.protect),
    recheck: byGlobs(step.recheck),
  }));
  return [...new Set([plan, { ...plan, steps }].map(trustDigest))];
}

/** Covers what is run and what the project chose. It leaves out the limits, and the globs that a release may change. */
function suiteDigest({ test, setup, copy, sandbox, chosen }: Suite): string {
  return sha256(JSON.stringify([test, setup, copy, sandbox, chosen]));
}

function recordOf(digest: string, { home, cwd }: Settings): string {
  return join(home, ".workflows", "trust", `${sha256(`${projectId(cwd, home)}\n${digest}`)}.json`);
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
