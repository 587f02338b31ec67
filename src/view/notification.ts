// What a notification says.
import { clip, quote } from "../base/text.ts";
import { describeHold } from "../engine/guidance.ts";
import type { Notification } from "../engine/notifications.ts";
import type { Run } from "../engine/run.ts";

export function messageFor(run: Run, notification: Notification, url: string): object {
  const { id, plan, title, steps, stage, ending } = run;
  const { event, work } = notification;
  const failed =
    event === "failed" ? steps.find((step) => step.plan.stage === stage && step.status === "failed") : undefined;
  const words = `${plan.name}${title ? ` (${title})` : ""} ${clip(newsOf(run, notification), 1000)}`;
  // Slack reads these three as markup, with which a title could call a whole channel.
  const text = `${words.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}\n${url}`;
  const step_id = (work ?? failed)?.plan.id ?? ending?.step ?? null;
  return { event, run_id: id, workflow: plan.name, title: title ?? null, step_id, url, text };
}

function newsOf(run: Run, { event, work }: Notification): string {
  const branch = run.unattended?.worktree?.branch;
  if (event === "declined") return `was declined. ${run.ending?.reason}`;
  if (!work)
    return event === "failed" ? `failed. ${run.ending?.reason}` : `completed${branch ? `, on ${branch}` : ""}.`;
  if (work.obstacle) return `needs you. ${describeHold(run, work)}`;
  return work.question ? `asks: ${work.question.text}` : `waits for your approval of ${quote(work.plan.id)}.`;
}
