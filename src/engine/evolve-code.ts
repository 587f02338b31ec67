// The part of `evolve` that keeps track of checkpoints.
import type { Code, StepCode } from "./code.ts";
import type { CodeFact } from "./events.ts";
import { currentLoop } from "./loops.ts";
import { activeSteps, awaitsApproval, findStep, isActive, type Run, type Step } from "./run.ts";

type Patch = (step: string, fields: Partial<Step>) => void;

export function newCode(): Code {
  return { taken: 0, isBehind: false, unlisted: [], consented: [] };
}

/** A run that had ended is started again by a rewind or a waiver. */
export function afterStart({ final, ...code }: Code): Code {
  return final ? { ...code, reopenedFrom: final.checkpoint } : code;
}

export function evolveCode(run: Run, event: CodeFact, patch: Patch): void {
  const { code } = run;
  if (!code) return;
  switch (event.type) {
    case "checkpointTaken": {
      const { checkpoint, number, final = code.final, unstored = code.unstored } = event;
      const first = code.first ?? checkpoint;
      run.code = { ...caughtUp(code), taken: number, first, latest: checkpoint, final, unstored };
      for (const step of underWay(run)) patch(step.plan.id, begun(step, { ...checkpoint, number }));
      return;
    }
    case "checkpointMissed":
      run.code = { ...caughtUp(code), missed: event.reason };
      for (const step of underWay(run)) patch(step.plan.id, begun(step, null));
      return;
    case "filesChanged": {
      const { step, ticket, from, to, files, more, sinceStart = { from, to, files, more } } = event;
      if (findStep(run, step)?.ticket === ticket && code.latest)
        patch(step, { changes: { ...sinceStart, end: code.latest, number: code.taken } });
      return;
    }
    case "reviewPrepared":
      patch(event.step, { reported: code.latest });
      return;
    case "restoreBegan":
      run.code = { ...code, isBehind: true };
      return;
    case "filesRestored":
      run.code = { ...code, isBehind: true, beforeRestore: code.latest };
      for (const step of event.reseals ?? []) patch(step, { seals: undefined, hashes: undefined });
      return;
  }
}

/** A checkpoint falls due whenever an attempt starts, ends, or begins or stops waiting for a person. */
export function noteBoundary(run: Run, before: Step, after: Step, isNewAttempt: boolean): void {
  const phaseOf = (step: Step): string => (awaitsApproval(step) ? "held" : isActive(step) ? "open" : "closed");
  if (!run.code || (!isNewAttempt && phaseOf(before) === phaseOf(after))) return;
  const { ticket, attemptStart } = before;
  const ended = isActive(before) ? [{ step: before.plan.id, ticket, from: attemptStart ?? undefined }] : [];
  const others = run.code.unlisted.filter((attempt) => attempt.ticket !== ticket || ended.length === 0);
  run.code = { ...run.code, isBehind: true, unlisted: [...others, ...ended] };
}

function caughtUp(code: Code): Code {
  return { ...code, isBehind: false, unlisted: [], reopenedFrom: undefined, beforeRestore: undefined };
}

/** A loop begins with its first item. */
function underWay(run: Run): Step[] {
  const loop = currentLoop(run);
  return loop ? [loop, ...activeSteps(run)] : activeSteps(run);
}

function begun({ attemptStart, start }: Step, checkpoint: StepCode["start"]): StepCode {
  return {
    attemptStart: attemptStart === undefined ? checkpoint : attemptStart,
    start: start === undefined ? checkpoint : start,
  };
}
