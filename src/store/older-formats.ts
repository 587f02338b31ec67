// How earlier releases stored a run. Their records stay as they are, and are converted as they are read, one event for one.

import { hasSeveralLines, needsBash } from "../base/shell-failures.ts";
import { lastNumberOf, type NewLink, type Seal } from "../engine/code.ts";
import { isKnownEvent, type RunEvent } from "../engine/events.ts";
import { globsOf } from "../engine/plan.ts";
import { findStep, idsOf, type Run } from "../engine/run.ts";
import { lastChecked, nameOfFiles } from "../engine/testimony.ts";
import type { Author } from "../proof/chain.ts";

/** What every record is written in. A release does not change a run that has a record in a later one. */
export const FORMAT = 4;

type OlderEvent =
  | Exclude<RunEvent, { type: "stepStarted" | "filesRestored" }>
  | (RunEvent & { type: "filesRestored"; reseals?: string[] })
  | (RunEvent & { type: "stepStarted"; reseals?: boolean })
  | { type: "filesSealed"; step: string; hashes: Seal["hashes"]; at: string };

interface Stored {
  format: number;
  events: OlderEvent[];
}

/**
 * Checks had no links. This keeps the files that they added, by the author of the next link, until its checkpoint is
 * read.
 */
const addedSince = new WeakMap<Author, string[]>();

/** A failure of `protect` used to end in advice, which began with these words. */
const ADVICE = "\nIf the user made a change, and not you";

/** False for a record that a later release wrote. */
export function isReadable({ format, events }: Stored): boolean {
  return (
    format >= 1 && format <= FORMAT && events.every((event) => event.type === "filesSealed" || isKnownEvent(event))
  );
}

/**
 * A record's events in today's format. A replay must pass the run so far. Without `run`, they are only fit to be shown.
 */
export function* eventsIn({ format, events }: Stored, run?: Run): Generator<RunEvent> {
  for (const event of events) yield format < FORMAT ? converted(event, events, run) : (event as RunEvent);
}

function converted(event: OlderEvent, record: OlderEvent[], run: Run | undefined): RunEvent {
  switch (event.type) {
    case "filesSealed": {
      const { step, hashes, at } = event;
      const patterns = globsOf(run && findStep(run, step)?.plan.protect).map((glob) => {
        return { base: "", glob: glob.replace(/^!?(\.\/)?|\/$/g, ""), excludes: glob.startsWith("!"), onDisk: true };
      });
      const covers = { protect: Object.keys(hashes).length };
      return { type: "filesProtected", step, protect: { patterns, hashes, digest: "sha256" }, covers, at };
    }
    case "checksRan": {
      const author = run?.code?.author;
      if (author) addedSince.set(author, [...(addedSince.get(author) ?? []), ...Object.keys(event.added ?? {})]);
      // Format 1 did not record that a failed recheck had passed again, so its failures are dropped.
      const evidence = event.evidence.filter(({ step }) => !run || event.watched || step === event.step);
      return { ...event, evidence };
    }
    case "stepSucceeded":
      return event.verified && mayHideFailure(event.step, record) ? { ...event, verified: undefined } : event;
    case "checkpointTaken":
      return run?.code ? linked(event, run, run.code.author) : event;
    case "filesRestored":
      return { ...event, target: lastNumberOf(run?.code), accepts: event.reseals };
    case "runRewound":
      return {
        ...event,
        acceptsEdits: true,
        accepts: record.flatMap((other) =>
          other.type === "stepStarted" && other.reseals && run && findStep(run, other.step) ? other.step : [],
        ),
      };
    case "runEnded":
      return { ...event, reason: event.reason?.split(ADVICE)[0] };
    default:
      return event;
  }
}

/** A plain-text check used to count only its last exit code. Its evidence is the kind that has no `met`. */
function mayHideFailure(id: string, record: OlderEvent[]): boolean {
  return record
    .flatMap((event) => (event.type === "checksRan" ? event.evidence : []))
    .some(
      ({ step, met, command }) => step === id && met === undefined && (needsBash(command) || hasSeveralLines(command)),
    );
}

function linked(event: RunEvent & { type: "checkpointTaken" }, run: Run, author: Author): RunEvent {
  const { checkpoint: to, final } = event;
  const adopts = addedSince.get(author);
  const byChecks: NewLink = { to, author: { kind: "check" }, adopts };
  // `equivalents` used to hold bare trees, but approvals are matched by tree and extras.
  const approved = run.steps.flatMap(
    ({ approved }) => (final?.equivalents.includes(approved?.tree ?? "") && approved) || [],
  );
  return {
    ...event,
    author,
    earlier: adopts?.length ? [{ to, author }, byChecks] : undefined,
    final: final && {
      ...final,
      equivalents: [...final.equivalents, ...approved.map(nameOfFiles)],
      // A proof rested on the last checks alone, so no workflow had to say which were true only for a while.
      lasting: idsOf(lastChecked(run)),
    },
  };
}
