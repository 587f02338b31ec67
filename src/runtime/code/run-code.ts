import { listNames, quote } from "../../base/text.ts";
import { changesOf } from "../../engine/changes.ts";
import { type ChangeList, checkpointOf, type Review } from "../../engine/code.ts";
import type { Rewind, Ruling } from "../../engine/commands.ts";
import { needsChecking } from "../../engine/gates.ts";
import { unknownStep } from "../../engine/guidance.ts";
import { currentLoop } from "../../engine/loops.ts";
import { type Self, seesFiles } from "../../engine/ownership.ts";
import { guardsFiles } from "../../engine/plan.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { findStep, isActive, type Person, type Run, type Step, stepsOfStages } from "../../engine/run.ts";
import { findTarget, startOf } from "../../engine/targets.ts";
import { listChanges, patchOf } from "../../git/diff.ts";
import { type Checkpoint, hasSameFiles, type Trees } from "../../proof/chain.ts";
import { leftOutOfCommits, warningOfForbidden, warningOfUnaccepted } from "../../view/code.ts";
import type { Chain } from "../../workspace/chain.ts";
import { chainOf, keep, look, NO_CHECKPOINTS } from "../../workspace/files.ts";
import { protectedEditsOf } from "../../workspace/protected-edits.ts";
import { breachedPaths, changedWhileReading } from "../../workspace/protection.ts";
import { readablePatch } from "../../workspace/recording.ts";
import type { Receipt } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import type { Surroundings } from "../work/assignment.ts";
import { type RestorePreview, type RestoreRequest, Restoring } from "./restoring.ts";

const PATCH_BYTES = 4 * 1024 * 1024;

/** What a decision on a waiting step is about. */
export interface Present {
  /** The tree to cite. */
  tree?: string;
  /** Present if the files have changed since the report. */
  since_report?: ChangeList;
  /** An approval does not accept those changes: the step's gates are tried on them before its commit. */
  checks_again?: true;
  /** The changed files that the step must leave alone. An approval would fail its attempt. */
  forbidden?: string[];
}

/** A run's files, for the people who look at them and decide on them. */
export class RunCode {
  readonly #surroundings: Surroundings;
  readonly #self: Self;
  readonly #restoring: Restoring;

  constructor(surroundings: Surroundings, self: Self, runs: Runs) {
    this.#surroundings = surroundings;
    this.#self = self;
    this.#restoring = new Restoring(surroundings, self, runs);
  }

  /** Of the whole run, or of one step or group. What is still under way is compared with the files as they are. */
  async changes(run: Run, name?: string): Promise<ChangeList | Refusal> {
    const { code } = run;
    if (!code?.links[0]) return refuse("invalid_arguments", code?.missed ?? NO_CHECKPOINTS);
    const between = async (start: number, end?: number): Promise<ChangeList> =>
      (end ? this.#chain(run).upTo(end) : ((await this.#look(run)) ?? this.#chain(run))).workSince(start);
    const ended = code.links.findLast(({ to }) => hasSameFiles(to, code.final?.checkpoint));
    if (name === undefined) return between(1, ended?.number);

    const target = findTarget(run, name, run.stage);
    if (!target) return unknownStep(run, name);
    const [start, step] = [startOf(target), target.steps[0]];
    if (!start || !step) return refuse("step_not_reached", `${quote(name)} has no checkpoint from its start.`);
    const isUnderWay = stepsOfStages(run, target.stage).some(isActive) || currentLoop(run) === step;
    return between(start, isUnderWay ? undefined : changesOf(run, step)?.number);
  }

  /** What the steps changed between the checkpoints with these numbers. */
  changesBetween(run: Run, start: number, end: number): Promise<ChangeList> {
    return this.#chain(run).upTo(end).workSince(start);
  }

  /** Exactly as Git prints it, for `git apply`. */
  exactPatch(run: Run, trees: Trees): Promise<Buffer> {
    return patchOf(this.#chain(run).git, trees, { binary: true });
  }

  readablePatch(run: Run, trees: Trees, paths?: string[]): Promise<Pick<Review, "patch" | "cut">> {
    const { secrets } = this.#surroundings.settings;
    return readablePatch(this.#chain(run).git, trees, { secrets, mostBytes: PATCH_BYTES, paths });
  }

  async present(run: Run, step: Step): Promise<Present> {
    const [now, reported] = [await this.#look(run), checkpointOf(run.code, step.reported ?? null)];
    if (!now || !reported) return { tree: (now?.latest ?? reported)?.tree };
    const changes = await listChanges(now.git, reported, now.latest);
    const { tree } = now.latest;
    if (changes.files.length === 0) return { tree };
    if (!step.plan.commit || run.isWrappingUp || !needsChecking(run, step)) return { tree, since_report: changes };
    const forbidden = await breachedPaths(step, now);
    return { tree, since_report: changes, checks_again: true, forbidden: forbidden.length > 0 ? forbidden : undefined };
  }

  /** The files that a decision is about. Undefined if they are on another machine, or cannot be read. */
  async checkpointForDecision(run: Run): Promise<Checkpoint | undefined> {
    const now = await this.#look(run);
    await (now && keep(run, now).catch(() => {}));
    return now?.latest;
  }

  /** The run is already stored, so a failure of Git must not keep its id from the caller. */
  async warnOfUncommitted(run: Run): Promise<string[]> {
    const candidate = await this.#chain(run)
      .candidate()
      .catch(() => undefined);
    return candidate?.leftOut.length ? [leftOutOfCommits(candidate.leftOut.map(({ path }) => path))] : [];
  }

  /** An approval that cites no tree is of the files as they are, which may not be those that the person read. */
  async warnOfUnseen(run: Run, { type, step: id, tree }: Ruling): Promise<string[]> {
    const step = type === "approve" && tree === undefined ? findStep(run, id) : undefined;
    const present = step && (await this.present(run, step).catch(() => undefined));
    const paths = present?.since_report?.files.map(({ path }) => path);
    if (present?.forbidden) return [warningOfForbidden(id, present.forbidden)];
    return paths ? [`You have also approved what changed after the report and its checks: ${listNames(paths)}.`] : [];
  }

  async warnOfFilesLeft(before: Run, after: Run, { to, by }: Rewind): Promise<string[]> {
    const target = findTarget(before, to, before.stage);
    const start = target && startOf(target);
    const changes =
      start &&
      (await this.#chain(after)
        .workSince(start)
        .catch(() => undefined));
    if (!changes || changes.files.length === 0) return [];
    const mend = by.kind === "person" ? ` To put them back: stepgate restore ${after.id} ${start}` : "";
    const guarding = by.kind === "person" && target?.steps.some(({ plan }) => guardsFiles(plan));
    const edits = by.kind === "person" ? await protectedEditsOf(after, this.#chain(after)).catch(() => []) : [];
    return [
      `These files stay changed since ${quote(to)} started: ${listNames(changes.files.map(({ path }) => path))}.${mend}`,
      ...(guarding ? ["The step's gates now accept those changes, even to protected files."] : []),
      ...edits.map(({ files }) => warningOfUnaccepted(after.id, to, files)),
    ];
  }

  /** Gives nothing if the files cannot be read, since that must not keep a person from rewinding. */
  async changedWhileReading(run: Run): Promise<string[]> {
    if (!seesFiles(run, this.#self, "bystander")) return [];
    return changedWhileReading(run, this.#surroundings.settings).catch(() => []);
  }

  previewRestore(run: Run, to: string, by: Person): Promise<RestorePreview | Refusal> {
    return this.#restoring.preview(run, { by, rewind: { type: "rewind", by, to } });
  }

  restore(id: string, request: RestoreRequest): Promise<Receipt> {
    return this.#restoring.restore(id, request);
  }

  #chain(run: Run): Chain {
    return chainOf(run, this.#surroundings.settings);
  }

  async #look(run: Run): Promise<Chain | undefined> {
    if (!run.repository || !seesFiles(run, this.#self, "bystander")) return undefined;
    return look(run, this.#surroundings.settings).catch(() => undefined);
  }
}
