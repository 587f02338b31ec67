import type { Owner } from "../engine/run.ts";

/** How the machines that share a store hand out its jobs. */
export interface Team {
  hasJobWorkers(): Promise<boolean>;
  /** Makes this process a job worker. A job fills one of its slots until `attend` resolves. */
  takeJobs(owner: Owner, slots: number, attend: (id: string) => Promise<void>): Promise<JobQueue>;
}

export interface JobQueue {
  /** Has each of these jobs, which nobody is doing, handed to a worker, in this order. Safe to repeat. */
  offer(ids: string[]): Promise<void>;
  /** A queue may stop taking jobs after a fault, and another must then be opened. The jobs that it has go on. */
  hasStopped(): boolean;
  stop(): Promise<void>;
}
