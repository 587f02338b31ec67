// Does some work on changes, each under a claim in its first run. A repository's landings also take turns.
import { join } from "node:path";
import { recordsFolderOf } from "../../checks/folders.ts";
import { Turn } from "../../checks/turns.ts";
import type { LandingGoal, LandingOutcome } from "../../engine/landing.ts";
import { holdsLanding, INTERRUPTED } from "../../engine/landing-claims.ts";
import { isSameMachine } from "../../engine/ownership.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { type Person, type Run, statusOf } from "../../engine/run.ts";
import { Git } from "../../git/git.ts";
import { tipOf } from "../../git/head.ts";
import { MARK } from "../../process/marks.ts";
import { messageOf } from "../../support/errors.ts";
import { NOT_AS_SEEN, type Seen } from "../../view/batch.ts";
import { atBench } from "../proof/bench.ts";
import { placeOf } from "../proof/labs.ts";
import { storedWitnesses } from "../proof/sources.ts";
import type { Runs } from "../runs.ts";
import type { ThisProcess } from "../this-process.ts";
import type { Surroundings } from "../work/assignment.ts";
import { insist } from "../work/insist.ts";
import type { Errand } from "./fitting.ts";
import { askingGit } from "./landed.ts";
import { branchOfRun, type Lineage, lineageOf, usersGit } from "./lineage.ts";

export const LANDING_PROGRESS = "landing";

export interface Asker {
  by: Person;
  signal?: AbortSignal;
  /** What the person was shown. A change that has moved on since is refused, so a repeated request is done once. */
  seen?: Seen[];
  /** Told which runs are claimed. Their outcomes will be stored, so the asker need not stay. */
  onClaimed?(firsts: Run[]): void;
  onProgress?(first: Run, text: string): void;
  onOutcome?(first: Run, outcome: LandingOutcome): void;
}

type Work = (errand: Errand) => Promise<LandingOutcome>;

export class LandingClaims {
  readonly #surroundings: Surroundings;
  readonly #self: ThisProcess;
  readonly #runs: Runs;

  constructor(surroundings: Surroundings, self: ThisProcess, runs: Runs) {
    this.#surroundings = surroundings;
    this.#self = self;
    this.#runs = runs;
  }

  /** Claims every free run and does them all before it waits for a busy one. So two processes never wait for each other. */
  async each(goal: LandingGoal, firsts: Run[], asker: Asker, work: Work): Promise<Map<string, LandingOutcome>> {
    const signal = AbortSignal.any([this.#self.closing, ...(asker.signal ? [asker.signal] : [])]);
    const outcomes = new Map<string, LandingOutcome>();
    const end = (first: Run, outcome: LandingOutcome): void => {
      outcomes.set(first.id, outcome);
      asker.onOutcome?.(first, outcome);
    };
    for (let left = [...new Map(firsts.map((first) => [first.id, first])).values()]; left.length > 0; ) {
      const [claimed, busy]: [Run[], Run[]] = [[], []];
      for (const first of left) {
        const objection = signal.aborted ? INTERRUPTED.reason : againstClaiming(goal, first, this.#self);
        const refusal = objection ? undefined : await this.#claim(goal, first, asker);
        const reason = objection ?? refusal?.message;
        if (refusal?.code === "check_running") busy.push(first);
        else if (reason) end(first, { kind: "setAside", reason });
        else claimed.push(first);
      }
      asker.onClaimed?.(claimed);
      for (const first of claimed) end(first, await this.#settle(goal, first, { ...asker, signal }, work));
      for (const first of busy) {
        asker.onProgress?.(first, "Waiting for another process that has it");
        await this.#runs.attend(first.id, "bystander", ({ landing }) => !landing?.claim, { signal });
      }
      left = busy;
    }
    return outcomes;
  }

  async #claim(goal: LandingGoal, first: Run, asker: Asker): Promise<Refusal | undefined> {
    const seen = seenOf(first, asker);
    let isStale = false;
    const { refusal } = await this.#runs.submit(first.id, async ({ revision }) => {
      isStale = seen !== undefined && seen.revision !== revision;
      return isStale ? undefined : { type: "claimLanding", goal, by: asker.by, owner: this.#self.owner };
    });
    return isStale ? refuse("stale_ticket", NOT_AS_SEEN) : refusal;
  }

  async #settle(
    goal: LandingGoal,
    first: Run,
    asker: Asker & { signal: AbortSignal },
    work: Work,
  ): Promise<LandingOutcome> {
    const [{ store, settings }, { owner }, { signal }] = [this.#surroundings, this.#self, asker];
    let published = Promise.resolve();
    const publish = (text?: string): Promise<void> => {
      published = published.then(() => store.setLive(first.id, LANDING_PROGRESS, text)).catch(() => {});
      return published;
    };
    const progress = (text: string): void => {
      asker.onProgress?.(first, text);
      void publish(text);
    };
    const found = await this.#inTurn(goal, first, { signal, progress, seen: seenOf(first, asker) }, work).catch(
      (error): LandingOutcome => (signal.aborted ? INTERRUPTED : { kind: "setAside", reason: messageOf(error) }),
    );
    const outcome =
      "reason" in found && found.reason
        ? { ...found, reason: settings.secrets.withCredentials().maskText(found.reason) }
        : found;
    await publish();
    await insist(signal, () => this.#runs.submit(first.id, { type: "endLanding", owner, outcome }));
    return outcome;
  }

  async #inTurn(
    goal: LandingGoal,
    first: Run,
    { signal, progress, seen }: Pick<Errand["bench"], "signal" | "progress"> & { seen?: Seen },
    work: Work,
  ): Promise<LandingOutcome> {
    const [{ store, settings }, { gitFolder }] = [this.#surroundings, placeOf(first)];
    // A person may rewind or delete the run at any time, and an agent's follow-up may be opened again.
    const confirm = async (): Promise<Lineage> => {
      signal.throwIfAborted();
      const now = await store.load(first.id);
      if (!now || !holdsLanding(now, this.#self.owner)) throw new Error("The run was rewound or deleted meanwhile.");
      const lineage = await askingGit(settings, this.#self)(await lineageOf(store, now));
      const objection = againstLineage(goal, lineage);
      if (objection) throw new Error(objection);
      if (seen && seen.commit !== (await tipOf(usersGit(now, settings), branchOfRun(lineage.latest) ?? "")))
        throw new Error(NOT_AS_SEEN);
      return lineage;
    };
    const turn = new Turn(join(recordsFolderOf(gitFolder, settings), "landings"));
    try {
      if (goal === "land") await turn.wait(1, signal, () => progress("Waiting for another landing"));
      const lineage = await confirm();
      // If this process is killed, whoever has the next turn ends its Git before they tidy up after it.
      const git = new Git(usersGit(first, settings).root, { ...settings.env, [MARK]: turn.mark });
      const source = await storedWitnesses(store, gitFolder, settings);
      return await atBench(settings, { signal, progress }, (bench) => work({ git, lineage, source, bench, confirm }));
    } finally {
      turn.end();
    }
  }
}

function seenOf({ id }: Run, { seen }: Asker): Seen | undefined {
  return seen?.find(({ run_id }) => run_id === id);
}

function againstClaiming(
  goal: LandingGoal,
  { id, repository, unattended, server }: Run,
  self: ThisProcess,
): string | undefined {
  if (!repository) return `${id} has no code in Git.`;
  if (!isSameMachine(server, self)) return `${id} has its repository on ${server.host}.`;
  if (goal === "land" || unattended?.worktree) return undefined;
  const advice = goal === "pr" ? "Push that yourself" : "Rewind the run, or start another";
  return `${id} worked in your checkout, so its branch is yours. ${advice}.`;
}

function againstLineage(goal: LandingGoal, { first, underWay }: Lineage): string | undefined {
  if (underWay)
    return `Its follow-up ${underWay.id} is ${statusOf(underWay)}. Finish that with stepgate resume ${underWay.id}, or cancel it.`;
  const last = first.landing?.last;
  return goal === "revise" && last?.kind === "landed"
    ? `It has landed on ${last.onto}, so start a new run.`
    : undefined;
}
