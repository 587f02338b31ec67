import { listNames, quote } from "../../base/text.ts";
import type { ChangeList, Checkpoint, Review } from "../../engine/code.ts";
import { changesOf, leftOutOfCommits } from "../../engine/code-commands.ts";
import type { Judge, Rewind } from "../../engine/commands.ts";
import { unknownStep } from "../../engine/guidance.ts";
import { currentLoop } from "../../engine/loops.ts";
import { type Self, seesFiles } from "../../engine/ownership.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { findStep, isActive, type Person, type Run, type Step, stepsOfStages } from "../../engine/run.ts";
import { findTarget, startOf } from "../../engine/targets.ts";
import { patchOf } from "../../git/diff.ts";
import { readExtras } from "../../git/extras.ts";
import { type Git, GitError } from "../../git/git.ts";
import type { Receipt } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import type { Surroundings } from "../work/assignment.ts";
import { listChanges, readablePatch } from "./checkpoints.ts";
import { gitOf, glance, keepCheckpoint, NO_CHECKPOINTS } from "./files.ts";
import { type RestorePreview, type RestoreRequest, Restoring } from "./restoring.ts";

const PATCH_BYTES = 4 * 1024 * 1024;

type Trees = Pick<ChangeList, "from" | "to">;

/** What a decision on a waiting step is about. */
export interface Present {
  /** The tree to cite. */
  tree?: string;
  /** Present if the files have changed since the report. */
  since_report?: ChangeList;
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
    if (!code?.first) return refuse("invalid_arguments", code?.missed ?? NO_CHECKPOINTS);
    const now = async (): Promise<Checkpoint> => (await this.#glance(run)) ?? code.latest ?? (code.first as Checkpoint);
    if (name === undefined) return listChanges(this.#git(run), code.first, code.final?.checkpoint ?? (await now()));

    const target = findTarget(run, name, run.stage);
    if (!target) return unknownStep(run, name);
    const [start, step] = [startOf(target), target.steps[0]];
    if (!start || !step) return refuse("step_not_reached", `${quote(name)} has no checkpoint from its start.`);
    const isUnderWay = stepsOfStages(run, target.stage).some(isActive) || currentLoop(run) === step;
    const end = isUnderWay ? undefined : changesOf(run, step)?.end;
    return listChanges(this.#git(run), start, end ?? (await now()));
  }

  /** Exactly as Git prints it, for `git apply`. */
  exactPatch(run: Run, trees: Trees): Promise<Buffer> {
    return patchOf(this.#git(run), trees, { binary: true });
  }

  readablePatch(run: Run, trees: Trees, paths?: string[]): Promise<Pick<Review, "patch" | "cut">> {
    const { secrets } = this.#surroundings.settings;
    return readablePatch(this.#git(run), trees, { secrets, mostBytes: PATCH_BYTES, paths });
  }

  async present(run: Run, { reported }: Step): Promise<Present> {
    const now = await this.#glance(run);
    if (!now || !reported) return { tree: (now ?? reported)?.tree };
    const changes = await listChanges(this.#git(run), reported, now);
    return { tree: now.tree, since_report: changes.files.length > 0 ? changes : undefined };
  }

  /** Undefined if the files are on another machine. If they cannot be read, the checkpoint that follows says why. */
  async checkpointForDecision(run: Run): Promise<Checkpoint | undefined> {
    if (!run.repository || !seesFiles(run, this.#self, "bystander")) return undefined;
    return keepCheckpoint(run, run.repository, this.#surroundings.settings).catch(() => undefined);
  }

  /** The run is already stored, so a failure of Git must not keep its id from the caller. */
  async warnOfUncommitted(run: Run): Promise<string[]> {
    const extras = await readExtras(this.#git(run), run.code?.first).catch(() => undefined);
    return extras?.uncommitted.length ? [leftOutOfCommits(extras.uncommitted)] : [];
  }

  /** An approval that cites no tree is of the files as they are, which may not be those that the person read. */
  async warnOfUnseen(run: Run, { type, step: id, tree }: Judge): Promise<string[]> {
    const step = type === "approve" && tree === undefined ? findStep(run, id) : undefined;
    const present = step && (await this.present(run, step).catch(() => undefined));
    const paths = present?.since_report?.files.map(({ path }) => path);
    return paths ? [`You have also approved what changed after the report and its checks: ${listNames(paths)}.`] : [];
  }

  async warnOfFilesLeft(before: Run, after: Run, { to, by }: Rewind): Promise<string[]> {
    const target = findTarget(before, to, before.stage);
    const [start, now] = [target && startOf(target), after.code?.latest];
    const changes = start && now && (await listChanges(this.#git(after), start, now).catch(() => undefined));
    if (!start || !changes?.files.length) return [];
    const mend = by.kind === "person" ? ` To put them back: stepgate restore ${after.id} ${start.number}` : "";
    const guarding = by.kind === "person" && target?.steps.some(({ plan }) => plan.protect || plan.readOnly);
    return [
      `These files stay changed since ${quote(to)} started: ${listNames(changes.files.map(({ path }) => path))}.${mend}`,
      ...(guarding ? ["The step's gates now accept those changes, even to protected files."] : []),
    ];
  }

  previewRestore(run: Run, to: string, by: Person): Promise<RestorePreview | Refusal> {
    return this.#restoring.preview(run, { by, rewind: { type: "rewind", by, to } });
  }

  restore(id: string, request: RestoreRequest): Promise<Receipt> {
    return this.#restoring.restore(id, request);
  }

  #git({ repository }: Run): Git {
    if (!repository) throw new GitError(NO_CHECKPOINTS);
    return gitOf(repository, this.#surroundings.settings);
  }

  async #glance(run: Run): Promise<Checkpoint | undefined> {
    if (!run.repository || !seesFiles(run, this.#self, "bystander")) return undefined;
    return glance(run, run.repository, this.#surroundings.settings).catch(() => undefined);
  }
}
