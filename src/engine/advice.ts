// What an agent can do about a refusal or a failure. Advice soon goes stale, so it is kept apart from the reason.

export type Advice =
  /** `command` puts protected files back. It has no copy of those in `byHand`, and Git changed those in `byGit`. */
  | { kind: "putBack"; command?: string; byHand: string[]; byGit: string[] }
  | { kind: "reportAgain"; step: string; how: "fitting" | "withoutNext" | "afterPuttingBack" | "afterMending" };

export interface Fault {
  reason: string;
  advice?: Advice[];
}
