// A history read as attempts. A run keeps only each step's latest, so what was rejected, failed or rewound is only here.
import type { Json } from "../base/json.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Address, Evidence } from "../engine/run.ts";

type EventOf<Type extends RunEvent["type"]> = RunEvent & { type: Type };

/** One start of a step or of a loop's item, with all that followed from it. */
export interface Attempt {
  start: EventOf<"stepStarted">;
  /** The item that a loop inserted its step for. */
  label?: string;
  /** The list that its step was inserted for has since been dropped. */
  isDropped?: boolean;
  /** Its step has since been set back to pending. */
  isReset?: boolean;
  /** How it ended, or why it waits. */
  outcome?: "succeeded" | "failed" | "awaits approval" | "cut short";
  verdict?: EventOf<"stepApproved" | "stepRejected" | "stepWaived">;
  output?: Json;
  reason?: string;
  questions: string[];
  /** Reports that were handed back at no cost. */
  corrections: { reason: string; output: Json }[];
  evidence: Evidence[];
  child?: string;
  /** Of a block with `for_each`. */
  items?: { key: string; value: Json; attempts: Attempt[]; whySkipped?: string }[];
}

/** By step, oldest first. */
export function attemptsIn(history: RunEvent[]): Map<string, Attempt[]> {
  const reading = new Reading();
  for (const event of history) reading.add(event);
  return reading.attempts;
}

class Reading {
  readonly attempts = new Map<string, Attempt[]>();
  readonly #byTicket = new Map<number, Attempt>();
  readonly #labels = new Map<string, string | undefined>();
  readonly #inserted = new Map<string, string[]>();

  add(event: RunEvent): void {
    switch (event.type) {
      case "stepStarted":
        this.#start(event);
        break;
      case "stepsInserted":
        this.#inserted.set(
          event.step,
          event.steps.map(({ id }) => id),
        );
        for (const { id, ofItem } of event.steps) this.#labels.set(id, ofItem?.label);
        break;
      case "stepsRemoved":
        for (const id of this.#inserted.get(event.step) ?? [])
          for (const attempt of this.attempts.get(id) ?? []) attempt.isDropped = true;
        break;
      case "stepsReset":
      case "stepsCancelled":
      case "stepsSkipped":
        for (const step of event.steps) {
          const attempt = this.#latest({ step });
          cutShort(attempt);
          if (attempt && event.type === "stepsReset") attempt.isReset = true;
        }
        break;
      case "workCutShort": {
        // It can arrive after the next attempt has begun.
        const attempt = this.#byTicket.get(event.ticket);
        if (attempt && attempt.output === undefined) attempt.output = event.output;
        attempt?.evidence.push(...(event.evidence ?? []));
        break;
      }
      default: {
        const attempt = "step" in event && event.step !== undefined && this.#latest({ ...event, step: event.step });
        if (attempt) this.#continue(attempt, event);
      }
    }
  }

  #start(start: EventOf<"stepStarted">): void {
    const attempt: Attempt = {
      start,
      label: this.#labels.get(start.step),
      questions: [],
      corrections: [],
      evidence: [],
    };
    cutShort(this.#latest(start));
    if (!this.attempts.has(start.step)) this.attempts.set(start.step, []);
    this.#listOf(start)?.push(attempt);
    this.#byTicket.set(start.ticket, attempt);
  }

  #continue(attempt: Attempt, event: RunEvent): void {
    switch (event.type) {
      case "stepSucceeded":
        Object.assign(attempt, {
          outcome: event.awaitsApproval ? "awaits approval" : "succeeded",
          output: event.output,
        });
        break;
      case "stepFailed":
        Object.assign(attempt, { outcome: "failed", output: event.output, reason: event.reason });
        cutShort(attempt);
        break;
      case "stepApproved":
      case "stepRejected":
      case "stepWaived":
        attempt.verdict = event;
        cutShort(attempt);
        break;
      case "checksRan":
        attempt.evidence.push(...event.evidence);
        break;
      case "questionAsked":
        attempt.questions.push(event.question.text);
        this.#byTicket.set(event.ticket, attempt);
        break;
      case "agentCorrected":
        attempt.corrections.push(event);
        break;
      case "childStarted":
        attempt.child = event.child;
        break;
      case "loopExpanded":
        attempt.items = event.items.map((item) => ({ ...item, attempts: [] }));
        break;
      case "itemsSkipped":
        for (const item of event.items.flatMap((index) => attempt.items?.[index] ?? [])) item.whySkipped = event.reason;
    }
  }

  #latest(address: Address): Attempt | undefined {
    return this.#listOf(address)?.at(-1);
  }

  #listOf({ step, item }: Address): Attempt[] | undefined {
    const ofStep = this.attempts.get(step);
    return item === undefined ? ofStep : ofStep?.at(-1)?.items?.[item]?.attempts;
  }
}

/** Ends an attempt, and those of its items, unless it has ended by itself. */
function cutShort(attempt: Attempt | undefined): void {
  if (!attempt) return;
  if (attempt.outcome === "awaits approval") attempt.outcome = "succeeded";
  attempt.outcome ??= "cut short";
  for (const { attempts } of attempt.items ?? []) cutShort(attempts.at(-1));
}
