// The endings that cost an agent no attempt.
import { headlineOf } from "../../base/text.ts";
import type { AgentEnding } from "./request.ts";

const sentence = (said: string): string => headlineOf(said).replace(/(?<![.!?…])$/, ".");

export function rateLimited(who: string, said: string, untilMs = Number.NaN): AgentEnding {
  const until = new Date(untilMs);
  const reason = `${who} cannot use its model for now: ${sentence(said)}`;
  const isAhead = until.getTime() > Date.now();
  return { kind: "blocked", obstacle: { cause: "rate_limit", reason, ...(isAhead && { until: until.toISOString() }) } };
}

export function notSignedIn(who: string, said: string, remedy: string): AgentEnding {
  const reason = `${who} has no account that it can use: ${sentence(said)} ${remedy}`;
  return { kind: "blocked", obstacle: { cause: "sign_in", reason } };
}

export function cannotStart(reason: string): AgentEnding {
  return { kind: "blocked", obstacle: { cause: "cannot_start", reason } };
}

/** What an HTTP status from a model's service means, if it is no fault of the request. */
export function causeOf(status: number): "rate_limit" | "sign_in" | undefined {
  if ([401, 402, 403].includes(status)) return "sign_in";
  return status === 408 || status === 429 || status >= 500 ? "rate_limit" : undefined;
}
