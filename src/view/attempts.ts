// A history read as attempts. A run keeps only each step's latest, so what was rejected, failed or rewound is only here.
// The page loads this very module and feeds it entries as they come, so it must import nothing that needs Node.
import type { Plan, PlanStep } from "../engine/plan.ts";
import { Attempt, type ItemList } from "./attempt.ts";
import type { HistoryEntry } from "./history.ts";
import { isEarlier } from "./story.ts";
import { Waits } from "./waits.ts";

export { storyOf } from "./story.ts";
export { idOf } from "./waits.ts";

const ITEM_STEP = /^\[(\d+)\]\.(.*)$/s;

/** Two checkpoints by number: the files that a person rejected, and those that they are now to approve. */
export interface SinceRejection {
  from: number;
  to: number;
  isSame: boolean;
}

export class Attempts {
  /** Those of every step, even one that a loop has dropped, oldest first. */
  readonly all: Attempt[] = [];
  readonly ofEntry = new WeakMap<HistoryEntry, Attempt>();
  readonly ofTicket = new Map<number | undefined, Attempt>();
  readonly waits = new Waits();
  readonly jumps = new Map<string, { from: string; to: string; times: number }>();
  readonly whySkipped = new Map<string, string | undefined>();
  readonly #ofStep = new Map<string, Attempt[]>();
  /** By the block's attempt, and then by index. */
  readonly #latestItems = new Map<Attempt | undefined, Attempt[]>();
  /** By loop. */
  readonly #lists = new Map<string, ItemList>();
  readonly #planned: Map<string, PlanStep>;
  readonly #checkpoints: HistoryEntry[] = [];
  #isSettingUp = false;

  /** Any version of the run's plan will do, since an item's step is looked up in its loop's body. */
  constructor(plan: Plan) {
    this.#planned = new Map(plan.steps.map((step) => [step.id, step]));
  }

  /** Oldest first, without those for a list that a loop has dropped. */
  of(step: string): Attempt[] {
    return this.#ofStep.get(step) ?? [];
  }

  latest({ step = "", item }: Pick<HistoryEntry, "step" | "item">): Attempt | undefined {
    const ofStep = this.of(step).at(-1);
    return item === undefined ? ofStep : this.#latestItems.get(ofStep)?.[item];
  }

  /** The attempt that the step's present state comes from. */
  current(step: string): Attempt | undefined {
    const latest = this.latest({ step });
    return latest?.isReset ? undefined : latest;
  }

  /**
   * The last rejection, if no later attempt has been accepted, and the start that says why the run came back to the step.
   * Without these, a person might approve work that ignores their comment, or the very plan that has just failed.
   */
  whyAgain(step: string): { rejection?: HistoryEntry; comeback?: HistoryEntry } {
    const attempts = this.of(step);
    const decided = attempts.findLast(({ verdict, consents, commit }) => verdict ?? consents[0] ?? commit)?.verdict;
    const { start, visit = 0 } = attempts.findLast(({ start }) => start.attempt === 1) ?? {};
    return {
      rejection: decided?.type === "stepRejected" ? decided : undefined,
      comeback: visit > 1 && start?.text && (start.cause === "jump" || start.cause === "rewind") ? start : undefined,
    };
  }

  sinceRejection(step: string): SinceRejection | undefined {
    const [{ rejection }, review] = [this.whyAgain(step), this.current(step)?.review];
    const rejected = rejection && this.#checkpoints.find((each) => isEarlier(rejection, each));
    const reported = review && this.#checkpoints.findLast((each) => isEarlier(each, review));
    if (!rejected?.number || !reported?.number) return undefined;
    return { from: rejected.number, to: reported.number, isSame: rejected.id === reported.id };
  }

  /** Marks all work under way as lost, and gives it. A process that is killed records nothing. */
  loseWork(): Attempt[] {
    const lost = this.all.flatMap((attempt) => [attempt, ...attempt.items]).filter(({ executing }) => executing);
    for (const attempt of lost) attempt.lose();
    return lost;
  }

  add(entry: HistoryEntry): void {
    const { type, step = "", steps = [], ticket } = entry;
    this.waits.note(entry);
    if (type === "stepStarted") this.#start(entry);
    // What cites a ticket may arrive after the next attempt has begun.
    const attempt = ticket === undefined || type === "questionAsked" ? this.latest(entry) : this.ofTicket.get(ticket);
    if (attempt) {
      attempt.follow(entry, this.#isSettingUp);
      this.ofEntry.set(entry, attempt);
      this.ofTicket.set(attempt.ticket, attempt);
      this.waits.track(attempt, entry);
    }
    switch (type) {
      case "runCreated":
      case "folderPrepared":
        this.#isSettingUp = entry.sets_up === true;
        for (const each of this.all) if (each.activity) Object.assign(each, { activity: undefined, executing: false });
        break;
      case "stepsInserted":
        if (!attempt) break;
        attempt.list = { loop: step, entry, ticket: attempt.ticket, labels: entry.labels ?? [], attempts: [] };
        this.#lists.set(step, attempt.list);
        break;
      case "checkpointTaken":
        this.#checkpoints.push(entry);
        break;
      case "stepsRemoved":
        this.#dropList(step);
        break;
      case "jumpTaken":
        this.#noteJump(entry);
        break;
      case "itemsSkipped":
        for (const item of entry.items ?? []) this.#cutShort(this.latest({ step, item }), "skipped", entry);
        break;
      case "stepsSkipped":
      case "stepsCancelled":
      case "stepsReset":
        for (const id of steps) {
          const left = this.latest({ step: id });
          this.#cutShort(left, type === "stepsSkipped" ? "skipped" : "cancelled", entry);
          if (type === "stepsSkipped") this.whySkipped.set(id, entry.text);
          if (type === "stepsReset" && left) left.isReset = true;
        }
    }
  }

  #start(start: HistoryEntry): void {
    const { step = "", item, ticket } = start;
    const previous = this.latest(start);
    this.#cutShort(previous, "cancelled", start);
    const ofItem = [...this.#lists.values()].map((list) => itemIn(list, step)).find(Boolean);
    const body = ofItem && this.#planned.get(ofItem.loop)?.forEach?.steps;
    const plan = body ? body.find(({ id }) => id === ofItem.plainId) : this.#planned.get(step);
    const visit = (previous?.visit ?? 0) + Number(start.attempt === 1);
    const attempt = new Attempt(start, { visit, ofItem, isTask: plan?.task !== undefined });
    this.ofTicket.set(ticket, attempt);
    if (item === undefined) {
      this.all.push(attempt);
      ofItem?.list.attempts.push(attempt);
      if (!this.#ofStep.get(step)?.push(attempt)) this.#ofStep.set(step, [attempt]);
      return;
    }
    const block = this.latest({ step });
    const items = this.#latestItems.get(block) ?? [];
    items[item] = attempt;
    this.#latestItems.set(block, items);
    block?.items.push(attempt);
  }

  /** Ends an attempt, and those of its items, unless it has ended by itself. */
  #cutShort(attempt: Attempt | undefined, state: "cancelled" | "skipped", entry: HistoryEntry): void {
    if (!attempt || attempt.end) return;
    attempt.finish(state, entry);
    this.waits.track(attempt, entry);
    for (const item of attempt.items) this.#cutShort(item, state, entry);
  }

  #noteJump({ steps = [], to = [], granted = [] }: HistoryEntry): void {
    for (const jump of granted) this.#countJump(jump.from, jump.to, 1);
    if (!to.some((step) => this.current(step))) return;
    for (const sender of steps.flatMap((step) => this.latest({ step }) ?? [])) sender.hasSentBack = true;
  }

  #countJump(from: string, to: string, times: number): void {
    const key = JSON.stringify([from, to]);
    this.jumps.set(key, { from, to, times: (this.jumps.get(key)?.times ?? 0) + times });
  }

  /** The next list's steps will have the same ids, and must not inherit the attempts and jumps of these. */
  #dropList(loop: string): void {
    const list = this.#lists.get(loop);
    if (!list) return;
    this.#lists.delete(loop);
    list.isDropped = true;
    for (const { step } of list.attempts) this.#ofStep.delete(step);
    const isDropped = (step: string): boolean => itemIn(list, step) !== undefined;
    const jumps = [...this.jumps.values()].filter(({ from, to }) => !isDropped(from) || !isDropped(to));
    this.jumps.clear();
    for (const { from, to, times } of jumps)
      this.#countJump(isDropped(from) ? loop : from, isDropped(to) ? loop : to, times);
  }
}

/** Read from the id, since the plan that had this step may be long gone. */
function itemIn(list: ItemList, step: string): Attempt["ofItem"] {
  const { loop, labels } = list;
  const [, number, plainId = ""] = (step.startsWith(loop) && ITEM_STEP.exec(step.slice(loop.length))) || [];
  const label = labels[Number(number) - 1];
  return label === undefined ? undefined : { loop, number: Number(number), label, plainId, list };
}
