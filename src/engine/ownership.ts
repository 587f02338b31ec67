// Which of the processes that share a store is to do what is due.

import { awaitsCarrier, commonFaultsOf } from "./carrying.ts";
import type { Command } from "./commands.ts";
import type { Due } from "./due.ts";
import { type Channel, sendersOf } from "./notifications.ts";
import {
  activeWork,
  type Claim,
  type Instant,
  isServerWork,
  type Owner,
  type Run,
  type RunStatus,
  type Work,
} from "./run.ts";
import { later } from "./time.ts";

/** How long a due retry stays reserved for the process that made the previous attempt. */
const KEPT_SECONDS = 5;
/** These note something, and move no run on. */
const BOOKKEEPING: Command["type"][] = [
  "forgetOrphans",
  "holdSteps",
  "noteSession",
  "recordCall",
  "chargeChild",
  "endNotification",
  "endLanding",
];

/** What a process knows of itself. */
export interface Self {
  readonly owner: Owner;
  readonly cwd: string;
  /** False for one that only passes on a person's commands, and for one that is closing. */
  readonly mayWork: boolean;
  /** Other machines share its store. */
  readonly inTeam: boolean;
  /** The queued jobs of its folder are its own to do. In a team they go to the workers, while there are any. */
  readonly keepsJobs: boolean;
  /** The carried runs that it is working on now. */
  readonly turns: ReadonlySet<string>;
  /** How it can tell a person. */
  readonly channels: Channel[];
  isAlive(owner: Owner): boolean;
}

/**
 * Why a process has come to a run. A `driver` was asked to move it on. A `reader` shows it to an agent. A `bystander`
 * is making its round, or passing on a person's command.
 */
export type Errand = "driver" | "reader" | "bystander";

export function errandOf(command: Command): Errand {
  if ("by" in command && command.by) return command.by.kind === "person" ? "bystander" : "driver";
  if (command.type === "settle") return command.outcome.kind === "interrupted" ? "bystander" : "driver";
  return BOOKKEEPING.includes(command.type) ? "bystander" : "driver";
}

/** The part of what is due that falls to this process. */
export function shareOf(list: Due[], run: Run, self: Self, errand: Errand, now: Instant): Due[] {
  return list.flatMap((item): Due | [] => {
    switch (item.kind) {
      case "takeCheckpoint":
      case "sealFiles":
        return seesFiles(run, self, errand) ? item : [];
      case "claimTasks": {
        const mine = takesTasks(run, self, errand) ? item.tasks.filter((task) => !isKept(task, self, now)) : [];
        return mine.length > 0 ? { ...item, tasks: mine } : [];
      }
      case "computeOutputs":
        return takesTasks(run, self, errand) ? item : [];
      case "timeOut":
        return self.mayWork ? item : [];
      default:
        return item;
    }
  });
}

/**
 * A process does the tasks that a caller sets going, and those of top-level runs that began in its folder. Only the
 * carrier works on an unattended run. With no carrier, that run moves only for an agent that comes to take it over.
 */
export function takesTasks(run: Run, self: Self, errand: Errand): boolean {
  if (run.carrier) return self.mayWork && isSameOwner(run.carrier, self.owner) && self.turns.has(run.id);
  if (awaitsCarrier(run)) return self.mayWork && errand !== "bystander" && isSameMachine(run.server, self);
  const isOwnFolder = isSameMachine(run.server, self) && run.server.cwd === self.cwd;
  return self.mayWork && (errand === "driver" || (isOwnFolder && !run.parent && (!run.job || self.keepsJobs)));
}

/** `jobs` are the folder's queued and running jobs, oldest first. Each running one takes a slot. */
export function jobsToStart<Job extends { status: RunStatus }>(jobs: Job[], self: Self, slots: number): Job[] {
  const queued = jobs.filter(({ status }) => status === "queued");
  return self.keepsJobs ? queued.slice(0, Math.max(0, slots - (jobs.length - queued.length))) : [];
}

/** Only a team has several machines. Otherwise a different host name means that this machine was renamed. */
export function isSameMachine({ host }: { host: string }, self: Self): boolean {
  return !self.inTeam || host === self.owner.host;
}

export function isSameOwner(one: Owner, other: Owner): boolean {
  return one.worker === other.worker;
}

/** The claims that nobody is working on: those of dead owners, and any of its own that this process has lost. */
export function abandonedWork(run: Run, self: Self, isUnderWay: (claim: Claim) => boolean): Work[] {
  const isAbandoned = (claim: Claim): boolean =>
    isSameOwner(claim.owner, self.owner) ? !isUnderWay(claim) : !self.isAlive(claim.owner);
  return run.isFromLaterRelease ? [] : activeWork(run).filter(({ claim }) => claim && isAbandoned(claim));
}

export function hasLostCarrier({ carrier, isFromLaterRelease }: Run, self: Self): boolean {
  return carrier !== undefined && !isFromLaterRelease && !self.isAlive(carrier);
}

/** An unattended run of this machine that no living process carries. */
export function isLeftHere(
  { unattended, server }: { unattended?: Pick<Run, "carrier">; server: Run["server"] },
  self: Self,
): boolean {
  if (!unattended || !isSameMachine(server, self)) return false;
  return !unattended.carrier || !self.isAlive(unattended.carrier);
}

/** Why this process may not become a run's carrier, even if a person asks. */
export function againstCarrying(run: Run, self: Self): string | undefined {
  const { id, unattended, server, carrier, isFromLaterRelease } = run;
  if (isFromLaterRelease) return `${id} was changed by a later release of Stepgate.`;
  if (!unattended) return `${id} is not an unattended run. Ask your agent to carry on with it.`;
  if (!isSameMachine(server, self)) return `${id} has its files on ${server.host}. Resume it there.`;
  if (!carrier || !self.isAlive(carrier)) return undefined;
  const orRetry = commonFaultsOf(run).length > 0 ? ` To have it try again there: stepgate retry ${id}` : "";
  return `${id} needs no resuming: process ${carrier.pid} is carrying it.${orRetry}`;
}

/** Any process may release a check. Only its owner, or a process that will run it, may release a task. */
export function mayRelease(run: Run, work: Work, self: Self, errand: Errand): boolean {
  const { claim } = work;
  return !isServerWork(work) || (claim && isSameOwner(claim.owner, self.owner)) || takesTasks(run, self, errand);
}

/** The processes that are at work on a run, waiting to make its next attempt, telling a person of it, or landing it. */
export function ownersOf(run: Run): Owner[] {
  const owners = activeWork(run).flatMap(({ claim, retry }) => claim?.owner ?? retry?.owner ?? []);
  owners.push(...sendersOf(run), ...[run.landing?.claim?.owner ?? []].flat());
  return [...new Map(owners.map((owner) => [owner.worker, owner])).values()];
}

/** A person may be on a machine without the run's files. An agent is taken to have them anywhere, as in CI. */
export function seesFiles({ server }: Run, self: Self, errand: Errand): boolean {
  return errand === "driver" || isSameMachine(server, self) || (errand === "reader" && server.cwd === self.cwd);
}

/** Another process may have other secrets and another PATH, so a retry stays where it is if it can. */
function isKept({ retry }: Work, self: Self, now: Instant): boolean {
  if (!retry?.owner || isSameOwner(retry.owner, self.owner)) return false;
  return now < later(retry.at, KEPT_SECONDS) && self.isAlive(retry.owner);
}
