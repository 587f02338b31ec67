// What an agent can do about a refusal or a failure. It is kept apart from the reason, since it soon stops being true.

export type Advice =
  /** `command` undoes the changes to protected files, except those that there is no copy of, and Git's. */
  | { kind: "putBack"; command?: string; byHand: string[]; byGit: string[] }
  | { kind: "reportAgain"; step: string; how: "fitting" | "withoutNext" | "afterPuttingBack" | "afterMending" };

export interface Fault {
  reason: string;
  advice?: Advice[];
}
