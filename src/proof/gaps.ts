// What can keep a commit from being proved. view/gaps.ts words them.
import type { ListedTest } from "./comparing.ts";
import type { SuiteFault } from "./comparison.ts";
import type { CleanRun } from "./lab.ts";

export type Gap =
  // Of the run.
  | { kind: "noRun" | "otherCode" | "noChecks" }
  | { kind: "unfinished"; status: string }
  | { kind: "noCheckpoint" }
  | { kind: "missedCheckpoint"; run: string; cause: string }
  | { kind: "waived"; steps: string[] }
  | { kind: "protectedEdits"; run: string; step: string; files: string[] }
  | { kind: "dirtySubmodules" | "unstored" | "editedSinceAccepted"; files: string[] }
  | { kind: "approvedOther" | "reviewedOther"; step: string }
  // Against the repository's policy.
  | { kind: "noPolicy"; file: string; cause: string }
  | { kind: "moreThanRun"; base?: string }
  | { kind: "unprovedEarlier"; commit: string; gaps: Gap[] }
  | { kind: "otherProject"; folder: string; files: string[] }
  // Against a workflow that is required.
  | { kind: "otherWorkflow"; workflow: string; allowed: string[] }
  | { kind: "noWorkflow"; workflow: string; cause: string }
  | { kind: "noStep" | "skipped"; workflow: string; step: string }
  | { kind: "otherGates"; workflow: string; step: string; gates: string[] }
  | { kind: "otherOrder"; workflow: string; step: string; after: string }
  | { kind: "changedAfter"; workflow: string; step: string }
  // In the evidence.
  | { kind: "noEvidence" | "untrusted" }
  | { kind: "noCheckout"; cause: string }
  | { kind: "check"; step: string; command: string; contains?: string; run: CleanRun }
  | { kind: "suite"; fault: SuiteFault }
  | { kind: "broken" | "unaccepted"; tests: ListedTest[] }
  | { kind: "nothingShown" };
