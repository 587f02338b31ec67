// Carries out a person's `land`, `pr` and `revise`, and says what there is to land.
import type { LandingOutcome } from "../../engine/landing.ts";
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import { type Run, statusOf } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { defaultBranchOf } from "../../git/changes.ts";
import { GitError } from "../../git/git.ts";
import { tipOf } from "../../git/head.ts";
import type { RunFilter } from "../../store/run-store.ts";
import { describeOutcome, isUnderReview } from "../../view/landing.ts";
import { type MorningRow, whyUnproved } from "../../view/morning.ts";
import type { Standing } from "../../view/standing.ts";
import { checkSize } from "../../workflow/limits.ts";
import { readStanding } from "../proof/standing.ts";
import type { Runs } from "../runs.ts";
import type { ThisProcess } from "../this-process.ts";
import type { Carrier } from "../unattended/carrier.ts";
import type { Surroundings } from "../work/assignment.ts";
import { type Asker, LandingClaims } from "./claims.ts";
import { draftFollowUp, type FollowUpRequest } from "./follow-ups.ts";
import { askingGit } from "./landed.ts";
import { branchOfRun, changesAmong, lineageFrom, lineageOf, usersGit } from "./lineage.ts";
import { morningRows, runsOfRepository } from "./morning.ts";
import { landOnto } from "./onto-branch.ts";
import { proposeTo } from "./pull-request.ts";
import { Tasks } from "./tasks.ts";

export interface LandingRequest extends Asker {
  /** By default, the branch that each run came from. */
  onto?: string;
}

interface Candidates {
  proved: Run[];
  leftOut: { run: Run; reason: string }[];
}

interface Mender {
  agent: string;
  /** Stays with a mend for as long as the person will wait, and gives it as it then is. */
  carry(mend: Run): Promise<Run>;
}

export class Landings {
  readonly tasks: Tasks;
  readonly #surroundings: Surroundings;
  readonly #self: ThisProcess;
  readonly #claims: LandingClaims;
  readonly #carrier: Carrier;

  constructor(surroundings: Surroundings, self: ThisProcess, runs: Runs, carrier: Carrier) {
    this.#surroundings = surroundings;
    this.#self = self;
    this.#claims = new LandingClaims(surroundings, self, runs);
    this.#carrier = carrier;
    this.tasks = new Tasks(surroundings, self);
  }

  runsIn(gitFolder: string, filter: RunFilter): Promise<RunSummary[]> {
    return runsOfRepository(this.#surroundings.store, gitFolder, filter);
  }

  async standingOf(run: Run): Promise<Standing> {
    const { latest } = await lineageOf(this.#surroundings.store, run);
    return readStanding(run.phase === "completed" ? latest : run, this.#surroundings, this.#self);
  }

  rowsOf(ids: string[]): Promise<MorningRow[]> {
    return morningRows(ids, this.#surroundings, this.#self);
  }

  /** A summary remembers a landing. This takes it out where the target no longer has the change. */
  withoutUndone(summaries: RunSummary[]): Promise<RunSummary[]> {
    const { store, settings } = this.#surroundings;
    const askGit = askingGit(settings, this.#self);
    const asItIs = async (summary: RunSummary): Promise<RunSummary> => {
      const run = summary.landed_at && (await store.load(summary.run_id).catch(() => undefined));
      const last = run && (await askGit(lineageFrom(run, []))).first.landing?.last;
      return last && last.kind !== "landed" ? { ...summary, landed_at: undefined } : summary;
    };
    return Promise.all(summaries.map(asItIs));
  }

  /** The first run of each change that still has its branch, and is not on its target. Landing makes missing evidence. */
  async candidatesFor(goal: "land" | "pr", runs: RunSummary[]): Promise<Candidates> {
    const { store, settings } = this.#surroundings;
    const { proved, leftOut }: Candidates = { proved: [], leftOut: [] };
    const askGit = askingGit(settings, this.#self);
    for (const lineage of await changesAmong(store, runs)) {
      const [{ first: run, latest }, last] = [lineage, (await askGit(lineage)).first.landing?.last];
      if (last?.kind === "landed" || !(await tipOf(usersGit(run, settings), branchOfRun(latest) ?? ""))) continue;
      // A person has taken it off its target, so only naming it puts it back.
      if (run.landing?.last?.kind === "landed" && last) {
        leftOut.push({ run, reason: describeOutcome(last) });
        continue;
      }
      if (goal === "land" && isUnderReview(run)) {
        const reason = `It is left for its reviewers at ${run.landing?.url}. To land it here: stepgate land ${run.id}`;
        leftOut.push({ run, reason });
        continue;
      }
      const standing = await readStanding(latest, this.#surroundings, this.#self);
      if (standing.state === "proved" || standing.state === "unchecked") proved.push(run);
      else leftOut.push({ run, reason: `It has no proof. ${whyUnproved(run, standing)}` });
    }
    return { proved, leftOut };
  }

  /** Gives an outcome for each run, in order. The runs of one change share theirs. */
  async land(goal: "land" | "pr", runs: Run[], request: LandingRequest): Promise<LandingOutcome[]> {
    const firsts = await this.#firstsOf(runs);
    const outcomes = await this.#claims.each(goal, firsts, request, async (errand) => {
      const { git, lineage } = errand;
      const onto = request.onto ?? lineage.first.unattended?.worktree?.from ?? (await defaultBranchOf(git))?.name;
      if (!onto) throw new GitError("The run came from no branch. Name one with --onto.");
      return goal === "land" ? landOnto(errand, onto) : proposeTo(errand, onto, request.onto !== undefined);
    });
    return firsts.map(({ id }) => outcomes.get(id) as LandingOutcome);
  }

  /** Those that fit land first. Each of the others is then mended on the branch as it is by then, and landed. */
  async landAndMend(
    goal: "land" | "pr",
    runs: Run[],
    request: LandingRequest,
    mender: Mender,
  ): Promise<LandingOutcome[]> {
    const [firsts, outcomes] = [await this.#firstsOf(runs), await this.land(goal, runs, request)];
    const landOne = async (run: Run, asker = request): Promise<LandingOutcome> =>
      (await this.land(goal, [run], asker))[0] as LandingOutcome;
    const mend = async (run: Run): Promise<LandingOutcome> => {
      const now = await landOne(run, { ...request, onOutcome: undefined });
      if (now.kind !== "setAside" || !now.misfit) return now;
      const misfit = { ...now.misfit, reason: now.reason };
      const started = await this.followUp(run, { ...request, agent: mender.agent, misfit });
      if (isRefusal(started)) return { kind: "setAside", reason: `${now.reason}\n${started.message}` };
      const ended = await mender.carry(started);
      if ((await lineageOf(this.#surroundings.store, run)).latest.id === ended.id) return landOne(run);
      const how = ended.ending?.declined ? "declined" : ended.phase === "completed" ? "empty" : statusOf(ended);
      return {
        kind: "setAside",
        reason: `${now.reason}\nIts mend ${ended.id} is ${how}. ${ended.ending?.reason ?? ""}`.trim(),
      };
    };
    const mended = new Map<string, LandingOutcome>();
    for (const [at, first] of firsts.entries())
      if ("misfit" in (outcomes[at] ?? {}) && !mended.has(first.id)) mended.set(first.id, await mend(first));
    return firsts.map(({ id }, at) => mended.get(id) ?? (outcomes[at] as LandingOutcome));
  }

  /** Starts a follow-up, which this process then carries. */
  async followUp(run: Run, request: FollowUpRequest & Asker): Promise<Run | Refusal> {
    checkSize(request.comment ?? "", "inputBytes");
    let started: Run | undefined;
    const outcomes = await this.#claims.each("revise", await this.#firstsOf([run]), request, async (errand) => {
      const origin = await draftFollowUp(errand, { ...request, comment: request.comment?.trim() || undefined });
      if (isRefusal(origin)) return { kind: "setAside", reason: origin.message };
      await errand.confirm();
      [started] = await this.#carrier.start([origin]);
      return { kind: "followedUp", run: origin.id };
    });
    return started ?? refuse("invalid_arguments", [...outcomes.values()].map(describeOutcome).join());
  }

  #firstsOf(runs: Run[]): Promise<Run[]> {
    return Promise.all(runs.map(async (run) => (await lineageOf(this.#surroundings.store, run)).first));
  }
}
