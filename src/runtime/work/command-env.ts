// What commands inherit. Values reach a command only as variables, so users' text stays text.

import { asText } from "../../base/json.ts";
import { CLIENTS } from "../../clients/start/clients.ts";
import { itemOf } from "../../engine/loops.ts";
import type { PlanStep } from "../../engine/plan.ts";
import type { Run } from "../../engine/run.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { SECRET_PREFIX } from "../../support/secrets.ts";
import type { Settings } from "../../support/settings.ts";
import { inputVariable } from "../../workflow/inputs.ts";

const OUR_CREDENTIALS = /^(WORKFLOWS_(TOKEN|ADMIN_TOKEN|DATABASE_URL|NOTIFY_URL)|MEMORY_DB_PASSWORD)$/;
const OUR_SETTINGS = /^(WORKFLOWS_|MEMORY_(DB|SCHEMA|SCOPES)_|AUDIT_FAIL_CLOSED$)/;
/** Those of every client, and of the one provider that has none. */
const MODEL_KEYS = [
  ...[...CLIENTS.values()].flatMap(({ credentials }) => credentials ?? []),
  /^(GEMINI|GOOGLE)_(\w+_)?(API_KEY|(O?AUTH|ACCESS)_TOKEN)$/,
];

export function blockEnvironment({ env, automation }: Settings): NodeJS.ProcessEnv {
  return automation.inheritSecrets
    ? env
    : without(env, (name) => name.startsWith(SECRET_PREFIX) || OUR_CREDENTIALS.test(name));
}

/** A check runs what the agent wrote, so it gets nothing that the agent should not have. */
export function checkEnvironment({ env }: Settings): NodeJS.ProcessEnv {
  const withheld = [OUR_SETTINGS, ...MODEL_KEYS];
  return without(
    withoutGitLocation(env),
    (name) => name.startsWith(SECRET_PREFIX) || withheld.some((pattern) => pattern.test(name)),
  );
}

export function stepVariables(run: Run, step: PlanStep, outputFile: string): NodeJS.ProcessEnv {
  const inputs = Object.entries(step.with ?? run.inputs).map(([name, value]) => [inputVariable(name), asText(value)]);
  const item = itemOf(run, step);
  return {
    ...Object.fromEntries(inputs),
    ...(item !== undefined && { ITEM: asText(item) }),
    RUN_ID: run.id,
    STEP_ID: step.id,
    STEP_OUTPUT_FILE: outputFile,
  };
}

function without(env: NodeJS.ProcessEnv, isWithheld: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isWithheld(name)));
}
