// How a gate can be unmet, and why a commit can wait. view/failures.ts words them.

import type { Stake } from "../proof/candidate.ts";
import type { Ran } from "../proof/lab.ts";
import type { TestsSeen } from "../proof/seen.ts";
import type { TestsUnmet } from "../proof/test-gates.ts";
import type { Evidence } from "./run.ts";

export interface ChangedFile {
  path: string;
  how: "added" | "changed" | "removed";
}

export type Failure =
  | { kind: "schema"; mismatch: string }
  | { kind: "protect" | "readOnly"; files: ChangedFile[]; isByChecks: boolean }
  | { kind: "check"; evidence: Omit<Evidence, "step">; timeoutSeconds: number; message?: string }
  /** `leftOut` is what the tree lacks: the user's uncommitted work, and the files that no checkpoint stores. */
  | { kind: "tests"; unmet: TestsUnmet; seen: TestsSeen; command: string; leftOut: string[] }
  | { kind: "recheck"; step: string; failure: Failure }
  | { kind: "unapproved"; step: string; paths: string[] }
  | { kind: "uncompared"; step: string; cause?: string }
  /** The checks change these each time that they run. */
  | { kind: "unsettled"; paths: string[] }
  | { kind: "hook"; name: string; ran: Ran; timeoutSeconds: number }
  | { kind: "hookChanged"; paths: string[] };

/** What only a person can mend or allow, and so costs no attempt. */
export type CommitHold =
  | { kind: "git"; cause: string }
  | { kind: "changedSinceApproval" }
  /** With `isOffered`, an approval sends the commit to the current branch. */
  | { kind: "otherBranch"; own: string; current: string; isOffered: boolean }
  | { kind: "stakes"; stakes: Stake[] };
