import { asText, isJsonObject } from "../base/json.ts";
import { readJson } from "../base/parse-json.ts";
import type { Run, Step } from "./run.ts";

/** The step's output, or the `message` in it. Where the output is no message, a name from the plan stands in. */
export function commitMessageOf(run: Run, { output = null, plan }: Step): string {
  const value = readJson(output);
  const isMessage = !plan.task && (plan.commit || typeof value !== "object");
  const given =
    isJsonObject(value) && typeof value.message === "string" ? value.message : isMessage ? asText(output) : "";
  const fallback = plan.commit ? (plan.description ?? plan.id) : (run.title ?? run.plan.name);
  return given.replaceAll("\0", "").trim() || fallback;
}
