// Why a run of steps is refused at once, since no agent could bring it to an end.

import type { JsonObject } from "../base/json.ts";
import { headlineOf, quote } from "../base/text.ts";
import { checksOf } from "./checks.ts";
import { insertionFrom } from "./loops.ts";
import { allSteps, type Plan } from "./plan.ts";
import { type Refusal, refuse } from "./refusal.ts";
import type { Origin } from "./run.ts";

export function refuseInputs(problems: string[]): Refusal {
  return refuse("invalid_arguments", `${problems.join("\n")}\nStart it again with the right inputs.`);
}

export function refuseCommits(plan: Plan, { cwd, repository }: Partial<Origin>): Refusal | undefined {
  const committing = allSteps(plan).find(({ commit }) => commit);
  if (!committing || repository) return undefined;
  const message = `${quote(committing.id)} commits, but ${cwd} is in no Git repository that takes checkpoints. Tell the user.`;
  return refuse("invalid_workflow", message);
}

export function refuseChecks(plan: Plan, lacksBash: (command: string) => boolean): Refusal | undefined {
  const unrunnable = allSteps(plan)
    .flatMap(checksOf)
    .find(({ run }) => lacksBash(run));
  if (!unrunnable) return undefined;
  const message = `Only bash can tell whether every part of the check ${quote(headlineOf(unrunnable.run, 100))} passed, and there is no bash on PATH. Tell the user to put one there, or to wrap the check in \`sh -c '...'\` (on Windows, \`cmd /c "..."\`).`;
  return refuse("invalid_workflow", message);
}

/** For the loops that run over an input. */
export function refuseLists({ steps }: Plan, inputs: JsonObject): Refusal | undefined {
  const unfit = steps
    .map((step) => step.forEach?.list.from === "input" && insertionFrom(undefined, step, inputs))
    .find((insertion) => typeof insertion === "string");
  return unfit ? refuseInputs([unfit]) : undefined;
}
