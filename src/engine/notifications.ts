// When a person is to be told of a run, and which process tells them.
import type { Command } from "./commands.ts";
import { activeWork, type Instant, type Owner, type Run, type Work } from "./run.ts";
import { later } from "./time.ts";

/** Older news is not sent to a person who has only just set notifications up. */
const NEWS_SECONDS = 3600;
/** How long a notification whose sender died waits for another. */
const KEPT_SECONDS = 86_400;

export const CHANNELS = ["url", "command"] as const;
export type Channel = (typeof CHANNELS)[number];

export interface Notification {
  /** The same in every process. */
  key: string;
  channel: Channel;
  event: "waiting" | "failed" | "completed" | "declined";
  at: Instant;
  work?: Work;
}

/** The notifications that the run calls for now. A child has none, since its parent sends them. */
export function notificationsOf(run: Run): Notification[] {
  const { phase, ending, unattended, parent } = run;
  const fate = ending?.declined ? "declined" : phase;
  const isNews = fate === "failed" || ((fate === "completed" || fate === "declined") && unattended !== undefined);
  const occasions: Omit<Notification, "key" | "channel">[] =
    isNews && ending
      ? [{ event: fate, at: ending.at }]
      : activeWork(run).flatMap((work) =>
          work.status === "waiting" && work.waitingSince ? { event: "waiting", at: work.waitingSince, work } : [],
        );
  return (parent ? [] : CHANNELS).flatMap((channel) =>
    occasions.map((each) => ({ ...each, channel, key: [channel, each.event, each.at, each.work?.ticket].join(" ") })),
  );
}

export function sendersOf(run: Run): Owner[] {
  const { senders } = run;
  return senders ? notificationsOf(run).flatMap(({ key }) => senders[key] ?? []) : [];
}

/** What a process with these channels should record now. */
export function notificationsDue(
  run: Run,
  self: { owner: Owner; channels: Channel[]; isAlive(owner: Owner): boolean },
  now: Instant,
): Command[] {
  if (run.isFromLaterRelease || (self.channels.length === 0 && !run.senders)) return [];
  return notificationsOf(run).flatMap(({ key, channel, at }): Command | [] => {
    const sender = run.senders?.[key];
    if (sender === null || (sender && self.isAlive(sender))) return [];
    if (later(at, sender ? KEPT_SECONDS : NEWS_SECONDS) < now)
      return sender ? { type: "endNotification", key, reason: "The process that was sending it was lost." } : [];
    return self.channels.includes(channel) ? { type: "claimNotification", key, owner: self.owner } : [];
  });
}
