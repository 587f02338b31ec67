// Turns a loaded workflow into a run that is ready to be stored.

import { hostname } from "node:os";
import type { JsonObject } from "../base/json.ts";
import { headlineOf, quote } from "../base/text.ts";
import { refuseChecks, refuseCommits, refuseInputs, refuseLists } from "../engine/admission.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import type { Origin } from "../engine/run.ts";
import { lacksBash } from "../process/strict-shell.ts";
import { newRunId } from "../store/run-id.ts";
import { scratchPath } from "../support/scratch.ts";
import type { Settings } from "../support/settings.ts";
import { shellWord } from "../support/shell-word.ts";
import { fillInputs, resolveBlockInputs, resolveInputs } from "../workflow/inputs.ts";
import { checkSize } from "../workflow/limits.ts";
import { withTestsByExitCode } from "../workflow/suite.ts";
import { isTrusted } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { maskPlan } from "./masking.ts";
import type { Launch } from "./runs.ts";

const TITLE_CHARACTERS = 120;

type Launched = Pick<Workflow, "plan" | "inputs" | "folder">;
type Details = Partial<Omit<Origin, "plan" | "inputs" | "server">>;

/** The workflow must have been bound to its project. */
export function launchSteps(
  workflow: Workflow,
  given: JsonObject,
  details: Details,
  settings: Settings,
): Launch | Refusal {
  const { name, kind } = workflow.plan;
  if (kind !== "steps")
    return refuse("invalid_workflow", `${quote(name)} is a block workflow. Run it with execute_workflow.`);
  // Only a person's own command starts an unattended run.
  if (!details.unattended && !isTrusted(workflow, settings))
    return untrusted(name, workflow.file, settings, details.cwd);
  const cannotCommit = refuseCommits(workflow.plan, details);
  if (cannotCommit) return cannotCommit;
  checkSize(given, "inputBytes");
  const { inputs, problems } = resolveInputs(workflow, settings.secrets.mask(given));
  if (problems.length > 0) return refuseInputs(problems);
  // The defaults come from the document, and have not been masked yet.
  const masked = settings.secrets.mask(inputs);
  const filled = fillInputs(workflow, masked);
  const plan = details.repository ? filled : withTestsByExitCode(filled, details.cwd ?? settings.cwd, settings);
  const refusal = refuseChecks(plan, (command) => lacksBash(command, settings.env)) ?? refuseLists(plan, masked);
  if (refusal) return refusal;
  const title = details.title || titleFrom(masked);
  return { origin: originOf({ ...workflow, plan }, masked, { ...details, title }, settings), first: { type: "start" } };
}

export function titleFrom(inputs: JsonObject): string | undefined {
  const text = Object.values(inputs).find((value) => typeof value === "string" && value.trim() !== "");
  return typeof text === "string" ? headlineOf(text, TITLE_CHARACTERS) : undefined;
}

/** Every execution is a run, even one that lacks its inputs and so fails before its first block. */
export function launchBlocks(workflow: Launched, given: JsonObject, details: Details, settings: Settings): Launch {
  checkSize(given, "inputBytes");
  const id = details.id ?? newRunId();
  const { inputs, reason } = resolveBlockInputs(workflow, given, scratchPath(settings, id));
  const origin = originOf(workflow, settings.secrets.toReferences(inputs), { ...details, id }, settings);
  if (reason) return { origin, first: { type: "fail", reason } };
  return { origin, first: details.job ? undefined : { type: "start" } };
}

export function warnOfMissingTools({ plan, tools = [] }: Workflow, settings: Settings): string[] {
  const missing = tools.filter((name) => !settings.tools.includes(name));
  const how = `\`stepgate init --client CLIENT --tools ${[...settings.tools, ...missing].join(",")}\``;
  return missing.map(
    (name) =>
      `${quote(plan.name)} needs the ${name} tools, which WORKFLOWS_TOOLS switches off in this server. Unless another server gives you them, tell the user to run ${how} and restart the client.`,
  );
}

/** What `use` stands for can depend on the run's `folder`. */
export function untrusted(name: string, file: string | undefined, { cwd }: Settings, folder = cwd): Refusal {
  const command = `stepgate trust ${file ? shellWord(file) : "FILE"}${folder === cwd ? "" : ` --cwd ${shellWord(folder)}`}`;
  const how = `${file ? "" : "save it as a file and "}run \`${command}\``;
  const message = `${quote(name)} has the server run commands that no person has trusted, or not with the gates that it has now. Ask the user to ${how} in ${cwd}, then try again. Do not run that yourself.`;
  return refuse("untrusted_commands", message);
}

function originOf(
  { plan, folder }: Launched,
  inputs: JsonObject,
  details: Details,
  { cwd, secrets }: Settings,
): Origin {
  return {
    ...details,
    id: details.id ?? newRunId(),
    title: details.title && secrets.maskText(details.title),
    cwd: details.cwd ?? folder ?? cwd,
    server: { host: hostname(), cwd },
    inputs,
    plan: maskPlan(plan, secrets),
  };
}
