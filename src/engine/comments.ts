// What people said when they decided on a step. It outlives retries and restarts, unlike feedback.
import { quote } from "../base/text.ts";
import { lastDoneBefore } from "./loops.ts";
import { type Comment, findStep, idsOf, type Run, type Step, stepsOfStages } from "./run.ts";

/**
 * The comments that a step is told: its own, those on the stage before it or before its loop, and those on a step that
 * it uses or that jumped to it. Every step is told of a rejection that still stands.
 */
export function commentsFor(run: Run, { plan }: Step): Comment[] {
  if (run.comments.length === 0) return [];
  const loop = plan.ofItem && findStep(run, plan.ofItem.loop)?.plan;
  const readers = loop ? [plan, loop] : [plan];
  const earlier = readers.flatMap(({ stage }) => lastDoneBefore(run, stage) ?? []);
  const heard = new Set([plan.id, ...(plan.uses ?? [])]);
  for (const { plan } of earlier) for (const id of idsOf(stepsOfStages(run, plan.stage))) heard.add(id);
  const isHeard = ({ step, kind, sentTo = [] }: Comment): boolean =>
    kind === "rejected" ||
    heard.has(step) ||
    heard.has(findStep(run, step)?.plan.ofItem?.loop ?? "") ||
    readers.some(({ id }) => sentTo.includes(id));
  return run.comments.filter(isHeard);
}

export function guidanceFrom(comments: Comment[]): string | undefined {
  const lines = comments.map(({ step, kind, text }) => `A person ${kind} ${quote(step)}, and said: ${text}`);
  return lines.join("\n\n") || undefined;
}
