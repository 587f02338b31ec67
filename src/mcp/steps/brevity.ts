// With WORKFLOWS_REPLIES=brief, a connection gets each text once for a ticket, and once for all the steps of a group.

import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Json } from "../../base/json.ts";
import type { Run } from "../../engine/run.ts";
import type { ActiveStep, Position } from "../../view/position.ts";

export const HOW_TO_FETCH = "Text sent before. get_run_status with only run_id has all.";

/** The keys of an active step that can be long. The others are always sent. */
const TEXTS = [
  ...["item", "description", "instruction", "args", "prompt", "feedback", "first_feedback", "rejected_output"],
  ...["guidance", "note", "uses", "changes", "whole_diff"],
  ...["verify", "tests", "expects", "protect", "recheck", "output_schema", "route"],
];

export interface BriefPosition extends Position {
  /** The keys that every active step has alike. */
  shared_by_active?: Record<string, Json | undefined>;
  left_out?: string;
}

type Heard = Pick<Run, "changeCount" | "tickets" | "updatedAt">;

/** What one connection knows of one run. */
interface Known extends Heard {
  /** A digest of each text that it was last sent, with its ticket and key. */
  texts: Set<string>;
}

export class Brevity {
  readonly #known = new LRUCache<string, Known>({ max: 2000 });

  /** How far the run had got when this connection last heard of it. */
  lastHeard(connection: string, run: string): Heard | undefined {
    return this.#known.get(`${connection} ${run}`);
  }

  shorten<Full extends Position>(connection: string, position: Full): Full & BriefPosition {
    const sent = this.#known.get(`${connection} ${position.run_id}`)?.texts;
    const unsent = position.active.map((step) => without(step, (key) => sent?.has(digestOf(step, key)) === true));
    const [first, second] = unsent;
    const isShared = (key: string): boolean =>
      first?.[key] !== undefined && unsent.every((step) => JSON.stringify(step[key]) === JSON.stringify(first[key]));
    const shared = second ? TEXTS.filter(isShared) : [];
    const wasCut = position.active.some((step, at) => TEXTS.some((key) => step[key] !== unsent[at]?.[key]));
    return {
      ...position,
      active: unsent.map((step) => without(step, (key) => shared.includes(key))),
      shared_by_active: shared.length > 0 ? Object.fromEntries(shared.map((key) => [key, first?.[key]])) : undefined,
      left_out: wasCut ? HOW_TO_FETCH : undefined,
    };
  }

  /** `position` is as it was before it was shortened. */
  remember(connection: string, { run_id, active }: Position, { changeCount, tickets, updatedAt }: Heard): void {
    const key = `${connection} ${run_id}`;
    const texts = active.flatMap((step) =>
      TEXTS.flatMap((text) => (step[text] === undefined ? [] : digestOf(step, text))),
    );
    this.#known.set(key, { changeCount, tickets, updatedAt, texts: new Set(texts) });
  }
}

function without(step: ActiveStep, isLeftOut: (key: string) => boolean): ActiveStep {
  const isKept = ([key, value]: [string, unknown]): boolean =>
    value === undefined || !TEXTS.includes(key) || !isLeftOut(key);
  return Object.fromEntries(Object.entries(step).filter(isKept)) as ActiveStep;
}

function digestOf(step: ActiveStep, key: string): string {
  return createHash("sha1")
    .update(JSON.stringify([step.ticket, key, step[key]]))
    .digest("base64");
}
