// What commands inherit. Values reach a command only as variables, so users' text stays text.

import { join } from "node:path";
import { asText, type Json, type JsonObject } from "../../base/json.ts";
import { withoutVirtualenv } from "../../checks/clean-env.ts";
import { isModelKey } from "../../clients/start/clients.ts";
import { itemOf } from "../../engine/loops.ts";
import type { PlanStep } from "../../engine/plan.ts";
import type { Run } from "../../engine/run.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { CACHE_FOLDER, lenderOf } from "../../git/repository.ts";
import { SECRET_PREFIX } from "../../support/secrets.ts";
import type { Settings } from "../../support/settings.ts";
import { inputVariable } from "../../workflow/inputs.ts";

const OUR_CREDENTIALS = /^(WORKFLOWS_(TOKEN|ADMIN_TOKEN|DATABASE_URL|NOTIFY_URL)|MEMORY_DB_PASSWORD)$/;
const OUR_SETTINGS = /^(WORKFLOWS_|MEMORY_(DB|SCHEMA|SCOPES)_|AUDIT_FAIL_CLOSED$)/;

export function blockEnvironment({ env, automation }: Settings): NodeJS.ProcessEnv {
  return automation.inheritSecrets
    ? env
    : without(env, (name) => name.startsWith(SECRET_PREFIX) || OUR_CREDENTIALS.test(name));
}

/** A check runs the agent's code, so `STEPGATE_CHECK` makes the commands that are only for a person refuse it. */
export function environmentOfChecks(settings: Settings): NodeJS.ProcessEnv {
  return { ...environmentOfAgents(settings), STEPGATE_CHECK: "1" };
}

export function environmentOfAgents({ env }: Settings): NodeJS.ProcessEnv {
  return without(
    withoutGitLocation(env),
    (name) => name.startsWith(SECRET_PREFIX) || OUR_SETTINGS.test(name) || isModelKey(name),
  );
}

/** Drops the user's virtualenv if the run has a set-up, which would otherwise install into it or use its Python. */
export function inFolderOf({ unattended, plan }: Run, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const hasSetUp = unattended?.worktree && (plan.suite ?? unattended.worktree).setup;
  return hasSetUp ? withoutVirtualenv(env) : env;
}

/** These tools cannot run tests without writing their cache, and a client's sandbox lets them write only the run's folder. */
export function cachesOfAgent({ repository, cwd }: Run): NodeJS.ProcessEnv {
  if (!repository || !lenderOf(repository.worktree)) return {};
  const at = (name: string): string => join(cwd, CACHE_FOLDER, name);
  return { GOCACHE: at("go"), UV_CACHE_DIR: at("uv"), CCACHE_DIR: at("ccache") };
}

/** A step's variables, except `STEP_OUTPUT_FILE`, whose place depends on where the command runs. */
export function stepVariables(given: {
  run: string;
  step: string;
  inputs: JsonObject;
  item?: Json;
}): Record<string, string> {
  const inputs = Object.entries(given.inputs).map(([name, value]) => [inputVariable(name), asText(value)]);
  return {
    ...Object.fromEntries(inputs),
    ...(given.item !== undefined && { ITEM: asText(given.item) }),
    RUN_ID: given.run,
    STEP_ID: given.step,
  };
}

export function variablesOf(run: Run, step: PlanStep, outputFile: string): NodeJS.ProcessEnv {
  const given = { run: run.id, step: step.id, inputs: step.with ?? run.inputs, item: itemOf(run, step) };
  return { ...stepVariables(given), STEP_OUTPUT_FILE: outputFile };
}

function without(env: NodeJS.ProcessEnv, isWithheld: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isWithheld(name)));
}
