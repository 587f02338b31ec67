// Has a fresh agent do a step, and reads its last message as its report.

import { asText, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { readJson } from "../../base/parse-json.ts";
import type { Outcome } from "../../engine/commands.ts";
import { mayDecline } from "../../engine/declining.ts";
import { commandOf, type PlanStep } from "../../engine/plan.ts";
import type { Step } from "../../engine/run.ts";
import type { Secrets } from "../../support/secrets.ts";
import { briefingFor } from "../../view/briefing.ts";
import { findMismatch } from "../gates/output-schema.ts";
import type { Assignment } from "../work/assignment.ts";
import { callAgent, overLimit } from "./call.ts";

const STATUSES = ["success", "failure", "question", "declined"] as const;
const NO_REPORT = "Your last message was not a report: a JSON map with status, output and next_step_id.";

interface Report {
  status: (typeof STATUSES)[number];
  output: Json;
  next?: string;
}

const shapeWith = (output: JsonObject, offersDecline: boolean): JsonObject => ({
  type: "object",
  additionalProperties: false,
  required: ["status", "output", "next_step_id"],
  properties: {
    status: { type: "string", enum: STATUSES.filter((status) => offersDecline || status !== "declined") },
    output: { ...output, description: "The step's output, why it failed or is declined, or the question." },
    next_step_id: { type: ["string", "null"], description: "Null, unless the run is to go to another step." },
  },
});

export async function performAgentStep(assignment: Assignment, agent: string): Promise<Outcome> {
  const { run, settings } = assignment;
  const step = assignment.work as Step;
  const { plan, conversation } = step;
  const advice = [...(step.advice ?? []), ...(step.correction?.advice ?? [])];
  const isCommand = run.plan.agents?.[agent]?.client === undefined;
  const offersDecline = mayDecline(run, step);
  const { ending, calls } = await callAgent(assignment, {
    agent,
    conversation,
    prompt: (isContinued) => briefingFor(run, step, { isContinued, isCommand }),
    shape: { ...shapeWith({}, offersDecline), required: ["status", "output"] },
    strictShape: shapeWith({ type: "string" }, offersDecline),
    isReadOnly: plan.readOnly,
    commands: [
      ...(plan.verify?.commands.map((check) => settings.secrets.restore(commandOf(check))) ?? []),
      ...(plan.tests && run.plan.suite ? [settings.secrets.restore(run.plan.suite.test.run)] : []),
      ...advice.flatMap((each) => (each.kind === "putBack" && each.command) || []),
    ],
  });
  if (ending.kind === "blocked") return ending;
  const last = calls.at(-1);
  const client = { name: last?.client ?? agent, version: last?.model ?? "" };
  if (ending.kind === "failed" && !(offersDecline && ending.declined))
    return { kind: "failed", output: ending.output ?? null, reason: ending.reason, client };

  const reply = ending.kind === "replied" ? ending.reply : (ending.declined ?? null);
  const report: Report | string = isCommand
    ? { status: ending.kind === "replied" ? "success" : "declined", output: asText(reply).trimEnd() }
    : readReport(reply);
  const fault = typeof report === "string" ? report : overLimit(report.output);
  if (typeof report === "string" || fault)
    return { kind: "reported", status: "failure", output: overLimit(reply) ? null : reply, fault };
  if (report.status === "question") return { kind: "paused", question: { text: asText(report.output) } };
  const fitted = report.status === "success" ? await fit(plan, report.output, settings.secrets) : undefined;
  // `next` is masked too: it may be any text, and a refusal quotes it.
  const next = report.next && settings.secrets.maskText(report.next);
  return { kind: "reported", ...report, status: report.status, next, ...fitted, client };
}

/** Gives the report, or what is wrong with it. */
function readReport(reply: Json): Report | string {
  const read = readJson(reply);
  const { status: given, output = null, next_step_id: next } = isJsonObject(read) ? read : ({} as JsonObject);
  const status = STATUSES.find((each) => each === given);
  if (!status) return NO_REPORT;
  if (asText(output ?? "").trim() === "") return "Your report's output was empty. Say at least what you did.";
  return { status, output, next: next && next !== "null" ? asText(next) : undefined };
}

/** Some agents can only give text, so it is parsed where the step asks for JSON. */
async function fit(
  { outputSchema, route }: PlanStep,
  given: Json,
  secrets: Secrets,
): Promise<{ output: Json; mismatch?: string }> {
  const read = readJson(given);
  const wantsJson = outputSchema ? ![outputSchema.type].flat().includes("string") : route !== undefined;
  const output = wantsJson && typeof read === "object" && !overLimit(read) ? read : given;
  return { output, mismatch: outputSchema && (await findMismatch(outputSchema, output, secrets)) };
}
