// One run among processes that die and are replaced. It does what the reconciler does, with no I/O.
import assert from "node:assert/strict";
import { awaitsCarrier } from "../../src/engine/carrying.ts";
import { decide } from "../../src/engine/decide.ts";
import { due } from "../../src/engine/due.ts";
import { newRun } from "../../src/engine/evolve.ts";
import { notificationsDue } from "../../src/engine/notifications.ts";
import { abandonedWork, errandOf, hasLostCarrier, mayRelease, shareOf } from "../../src/engine/ownership.ts";
import { hasEnded } from "../../src/engine/run.ts";
import { carryingOut, LISTS, OWNER } from "./story.js";

export class World {
  history = [];
  #seconds = 0;
  #deaths = 0;
  #onDecision;

  /** `onDecision` is given the run before, the command and the decision. */
  constructor(plan, more, onDecision) {
    this.origin = {
      id: "run_0000000000",
      plan,
      inputs: LISTS,
      cwd: "/p",
      server: { host: "here", cwd: "/p" },
      ...more,
    };
    this.run = newRun(this.origin, this.now);
    this.#onDecision = onDecision;
    this.adopt();
    this.submit({ type: "start" });
  }

  get now() {
    return new Date(this.#seconds * 1000).toISOString();
  }

  /** The one process that is alive. */
  get owner() {
    return { ...OWNER, worker: `w${this.#deaths}` };
  }

  wait(seconds) {
    this.#seconds += seconds;
    this.submit();
  }

  kill() {
    this.#deaths += 1;
    this.submit();
  }

  adopt({ evenIfAttended = false } = {}) {
    const isFree = awaitsCarrier(this.run) || (evenIfAttended && this.run.isAttended);
    if (isFree && !hasEnded(this.run.phase)) this.submit({ type: "carry", carrier: this.owner });
  }

  /** Gives the refusal, if there is one. */
  submit(command, errand = "bystander") {
    const { owner } = this;
    const self = {
      owner,
      cwd: "/p",
      mayWork: true,
      turns: new Set([this.run.id]),
      channels: ["url"],
      isAlive: ({ worker }) => worker === owner.worker,
    };
    this.#seconds += 1;
    if (hasLostCarrier(this.run, self)) this.#decide({ type: "carry" });
    for (const work of abandonedWork(this.run, self, () => true)) {
      if (mayRelease(this.run, work, self, errand))
        this.#decide({ type: "takeOver", address: work.address, claim: work.claim.number });
    }
    const refusal = command && this.#decide(command);
    const why = command && !refusal ? errandOf(command) : errand;
    for (const item of shareOf(due(this.run, this.now), this.run, self, why, this.now)) {
      const missed = item.kind === "takeCheckpoint" && { type: "missCheckpoint", reason: "There are no files." };
      assert.equal(this.#decide(missed || { ...carryingOut(item), owner }), undefined);
    }
    for (const notification of notificationsDue(this.run, self, this.now)) this.#decide(notification);
    return refusal;
  }

  #decide(command) {
    const decision = decide(this.run, command, this.now);
    this.#onDecision(this.run, command, decision);
    this.run = decision.run;
    this.history.push(...decision.events);
    return decision.refusal;
  }
}
