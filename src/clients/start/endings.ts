// The endings that cost no attempt. A call counts as an attempt only if the model answered.
import { clip } from "../../base/text.ts";
import type { Obstacle } from "../../engine/agents.ts";
import type { AgentEnding } from "./request.ts";

const LONGEST_WORDS = 2500;

/** What a client has told of a request that the model did not answer. Only its words are needed. */
export interface Trouble {
  said: string;
  cause?: "rate_limit" | "sign_in" | "bad_request";
  /** When a limit ends. */
  untilMs?: number;
}

/** `remedy` says how to sign in. */
export function unanswered(who: string, { said, cause, untilMs = Number.NaN }: Trouble, remedy: string): AgentEnding {
  const words = sentence(said);
  if (cause === "sign_in")
    return blocked({ cause, reason: `${who} has no account that it can use: ${words} ${remedy}` });
  if (cause !== "rate_limit")
    return blocked({ cause: cause ?? "no_answer", reason: `${who} got no answer from its model: ${words}` });
  const until = new Date(untilMs);
  const reason = `${who} cannot use its model for now: ${words}`;
  return blocked({ cause, reason, ...(until.getTime() > Date.now() && { until: until.toISOString() }) });
}

export function cannotStart(reason: string): AgentEnding {
  return blocked({ cause: "cannot_start", reason });
}

/** Decides whether an ending costs an attempt, in the same way for every client. */
export function weighed(ending: AgentEnding, hasAnswered: boolean): AgentEnding {
  if (ending.kind === "failed" && !hasAnswered) return blocked({ cause: "no_answer", reason: sentence(ending.reason) });
  // The model's own work has made the request a bad one, as by filling its context.
  const isOwnDoing = hasAnswered && ending.kind === "blocked" && ending.obstacle.cause === "bad_request";
  return isOwnDoing ? { kind: "failed", reason: ending.obstacle.reason } : ending;
}

/** What an HTTP status from a model's service means. A 400 is given for the request and for the account alike. */
export function causeOf(status: number): Trouble["cause"] {
  if ([401, 402, 403].includes(status)) return "sign_in";
  if (status === 413) return "bad_request";
  return status === 408 || status === 429 || status >= 500 ? "rate_limit" : undefined;
}

function blocked(obstacle: Obstacle): AgentEnding {
  return { kind: "blocked", obstacle };
}

/** A service's error may be JSON on many lines, or a whole page. */
function sentence(said: string): string {
  return clip(said.trim().replace(/\s+/g, " "), LONGEST_WORDS).replace(/(?<![.!?…])$/, ".");
}
