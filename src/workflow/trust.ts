// Clients run the step tools unasked, so those tools start only commands that a person has seen.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Plan } from "../engine/plan.ts";
import { isInside } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import type { Workflow } from "./workflow.ts";

export function runsCommands({ steps }: Plan): boolean {
  return steps.some(({ verify, task, commit }) => verify || task || commit);
}

/** What trust covers: the commands and server steps, and not the wording around them. */
export function commandsDigest({ steps, outputs }: Plan): string {
  // Where the server acts by itself, an approval removed or jumped over would change what was agreed to.
  const covered = steps.some(({ task }) => task)
    ? steps.map(({ id, stage, needs, verify, task, approval, next }) => [
        id,
        stage,
        needs,
        verify?.commands,
        task,
        approval,
        next,
      ])
    : steps.flatMap(({ verify }) => verify?.commands ?? []);
  const commits = steps.flatMap(({ id, commit }) => (commit ? { commit: id } : []));
  return sha256(JSON.stringify([covered, outputs, ...commits]));
}

export function isTrusted({ plan, file }: Pick<Workflow, "plan" | "file">, settings: Settings): boolean {
  if (!runsCommands(plan)) return true;
  const inTemplatePaths =
    file && settings.templatePaths.some((folder) => existsSync(folder) && isInside(realpathSync(folder), file));
  return inTemplatePaths || existsSync(recordOf(plan, settings));
}

/** One file per grant, outside the project, so that a clone cannot bring its own trust and no two writers clash. */
export function recordTrust({ plan, file }: Workflow, settings: Settings): void {
  const record = recordOf(plan, settings);
  const grant = { format: 1, project: settings.cwd, workflow: plan.name, file, trusted_at: new Date().toISOString() };
  mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
  writeFileSync(record, `${JSON.stringify(grant, null, 2)}\n`, { mode: 0o600 });
}

function recordOf(plan: Plan, { home, cwd }: Settings): string {
  return join(home, ".workflows", "trust", `${sha256(`${realpathSync(cwd)}\n${commandsDigest(plan)}`)}.json`);
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
