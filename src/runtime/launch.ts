// Turns a loaded workflow into a run that is ready to be stored.
import { hostname } from "node:os";
import type { JsonObject } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import type { Origin } from "../engine/run.ts";
import { newRunId } from "../store/run-id.ts";
import type { Settings } from "../support/settings.ts";
import { fillInputs, resolveInputs } from "../workflow/inputs.ts";
import { checkSize } from "../workflow/limits.ts";
import { isTrusted } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { maskPlan } from "./masking.ts";
import type { Launch } from "./runs.ts";
import { scratchPath } from "./work/scratch.ts";

type Details = Partial<Pick<Origin, "id" | "title" | "cwd" | "repository" | "job" | "debug" | "parent">>;

export function launchSteps(
  workflow: Workflow,
  given: JsonObject,
  details: Details,
  settings: Settings,
): Launch | Refusal {
  const { name, kind } = workflow.plan;
  if (kind !== "steps")
    return refuse("invalid_workflow", `${quote(name)} is a block workflow. Run it with execute_workflow.`);
  if (!isTrusted(workflow, settings)) return untrusted(name, workflow.file, settings);
  const committing = workflow.plan.steps.find(({ commit }) => commit);
  if (committing && !details.repository)
    return refuse(
      "invalid_workflow",
      `${quote(committing.id)} commits, but ${details.cwd} is in no Git repository that takes checkpoints. Tell the user.`,
    );
  checkSize(given, "inputBytes");
  const { inputs, problems } = resolveInputs(workflow, settings.secrets.mask(given));
  if (problems.length > 0)
    return refuse("invalid_arguments", `${problems.join("\n")}\nStart it again with the right inputs.`);
  // The defaults come from the document, and have not been masked yet.
  const masked = settings.secrets.mask(inputs);
  const origin = originOf({ ...workflow, plan: fillInputs(workflow, masked) }, masked, details, settings);
  return { origin, first: { type: "start" } };
}

/** Every execution is a run, even one that lacks its inputs and so fails before its first block. */
export function launchBlocks(workflow: Workflow, given: JsonObject, details: Details, settings: Settings): Launch {
  checkSize(given, "inputBytes");
  const id = details.id ?? newRunId();
  const inputs = new Map(Object.entries(given));
  const missing: string[] = [];
  const empty: string[] = [];
  for (const [name, { type, required, default: fallback }] of Object.entries(workflow.inputs)) {
    const value = inputs.get(name) ?? undefined;
    if (value === undefined && fallback !== undefined) {
      inputs.set(
        name,
        typeof fallback === "string" ? fallback.replaceAll("{{tmp}}", () => scratchPath(settings, id)) : fallback,
      );
    } else if (required && value === undefined) missing.push(name);
    else if (required && type === "str" && value === "") empty.push(name);
  }
  const reason = [
    missing.length > 0 && `Missing required inputs: ${missing.join(", ")}`,
    empty.length > 0 && `Required string inputs cannot be empty: ${empty.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
  const origin = originOf(
    workflow,
    settings.secrets.toReferences(Object.fromEntries(inputs)),
    { ...details, id },
    settings,
  );
  if (reason) return { origin, first: { type: "fail", reason } };
  return { origin, first: details.job ? undefined : { type: "start" } };
}

export function untrusted(name: string, file: string | undefined, { cwd }: Settings): Refusal {
  const how = file
    ? `run \`stepgate trust ${JSON.stringify(file)}\``
    : "save it as a file and run `stepgate trust FILE`";
  const message = `${quote(name)} has the server run commands that no person has trusted. Ask the user to ${how} in ${cwd}, then try again. Do not run that yourself.`;
  return refuse("untrusted_commands", message);
}

function originOf({ plan }: Workflow, inputs: JsonObject, details: Details, { cwd, secrets }: Settings): Origin {
  return {
    ...details,
    id: details.id ?? newRunId(),
    title: details.title && secrets.maskText(details.title),
    cwd: details.cwd ?? cwd,
    server: { host: hostname(), cwd },
    inputs,
    plan: maskPlan(plan, secrets),
  };
}
