/** A process that does a check or a task. */
export interface Owner {
  host: string;
  pid: number;
  /** Tells the process from a later one with the same pid. */
  started: string;
}
