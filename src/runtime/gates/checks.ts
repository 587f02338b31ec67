// Tries the gates that the engine lists. What an unmet one costs is the engine's to say.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, type Json } from "../../base/json.ts";
import { listNames, quote } from "../../base/text.ts";
import type { CheckFiles, Seal } from "../../engine/code.ts";
import type { Findings, Outcome } from "../../engine/commands.ts";
import type { Result } from "../../engine/events.ts";
import { type Gate, gatesAfter, gatesBeforeActing } from "../../engine/gates.ts";
import { activeSteps, type Evidence, findStep, isVerified, type Step } from "../../engine/run.ts";
import { claimedWork } from "../../engine/server-commands.ts";
import { compareCheckpoints } from "../../git/compare.ts";
import { StorageError } from "../../store/storage-error.ts";
import { messageOf } from "../../support/errors.ts";
import { lookAtFiles } from "../code/files.ts";
import { refusalOf } from "../receipt.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { stepVariables } from "../work/command-env.ts";
import { ensureScratch } from "../work/scratch.ts";
import { notByChecks, shortId } from "./check-files.ts";
import { findMismatch } from "./output-schema.ts";
import { resolvePatterns } from "./patterns.ts";
import { describeBreaches } from "./protection.ts";
import { breachesOf, type Files, folded, sealOf } from "./seals.ts";
import { runVerify } from "./verify.ts";

/** Proves an agent's report. A full disk is not the agent's fault, so it costs no attempt. */
export async function checkReport(assignment: Assignment, output: Json): Promise<Performed> {
  const checks = new Checks(assignment);
  try {
    return { outcome: await checks.tryGates({ output }), findings: checks.findings };
  } catch (error) {
    return { outcome: { kind: "interrupted", refusal: refusalOf(error) } };
  }
}

/** Has the server do a step of a step workflow, between the gates before it and those after it. */
export async function throughGates(assignment: Assignment, act: () => Promise<Outcome>): Promise<Performed> {
  const checks = new Checks(assignment);
  const unmet = await checks.firstUnmet(gatesBeforeActing(assignment.run, checks.step), { output: null });
  if (unmet) return { outcome: unmet, findings: checks.findings };
  const acted = await act();
  checks.forgetFiles();
  if (acted.kind !== "succeeded") return { outcome: acted, findings: checks.findings };
  // Taken for lost, it would be done a second time.
  const outcome = await checks
    .tryGates(acted)
    .catch((error): Outcome => ({ ...acted, kind: "failed", reason: messageOf(error), crashed: true }));
  return { outcome, findings: checks.findings };
}

export class Checks {
  readonly step: Step;
  readonly #assignment: Assignment;
  #evidence: Evidence[] = [];
  readonly #watched = new Map<string, Seal>();
  /** The files that appeared while the commands ran. */
  readonly #added = new Map<string, string>();
  /** Those of them that another agent of the group may have written. They are excused now, but not remembered. */
  readonly #doubtful = new Set<string>();
  #files: Files | undefined;

  constructor(assignment: Assignment) {
    this.#assignment = assignment;
    this.step = findStep(assignment.run, assignment.work.plan.id) as Step;
  }

  get findings(): Findings {
    const sure = [...this.#added].filter(([path]) => !this.#doubtful.has(path));
    return {
      evidence: this.#evidence,
      watched: Object.fromEntries(this.#watched),
      added: sure.length > 0 ? Object.fromEntries(sure) : undefined,
      checkpoint: this.#files?.checkpoint,
    };
  }

  /** With what earlier checks of the run added. */
  get added(): CheckFiles {
    return { ...this.#assignment.run.addedByChecks, ...Object.fromEntries(this.#added) };
  }

  async tryGates(result: Result): Promise<Outcome> {
    const unmet = await this.firstUnmet(gatesAfter(this.#assignment.run, this.step), result);
    return unmet ?? { ...result, kind: "succeeded" };
  }

  async firstUnmet(gates: Gate[], result: Result): Promise<Outcome | undefined> {
    for (const gate of gates) {
      const reason = await this.#objection(gate, result.output);
      if (reason) return { ...result, kind: "unmet", gate: gate.kind, reason };
    }
    return undefined;
  }

  /** One look serves every gate until something has run. */
  async files(): Promise<Files> {
    const { run, settings } = this.#assignment;
    this.#files ??= await lookAtFiles(run, settings, [this.step]);
    return this.#files;
  }

  forgetFiles(): void {
    this.#files = undefined;
  }

  async #objection({ kind, step }: Gate, output: Json): Promise<string | undefined> {
    const { run, settings } = this.#assignment;
    switch (kind) {
      case "approvedFiles":
        return this.#againstApproval(step);
      case "schema":
        return findMismatch(step.plan.outputSchema ?? {}, output, settings.secrets);
      case "readOnly":
      case "protect": {
        const files = await this.files();
        const changed = await describeBreaches(run, step, kind, { files, settings, added: this.added });
        const rule = kind === "protect" ? "must leave its protected files as they were" : "must change no file";
        const isByChecks = this.#evidence.some((check) => check.step === step.plan.id);
        return changed && `This step ${rule}, but ${isByChecks ? "its checks changed" : "these differ:"} ${changed}`;
      }
      case "verify":
        return this.#verify(step, output);
      case "recheck": {
        if (await this.#isUnchanged(step)) return undefined;
        const failure = await this.#verify(step, step === this.step ? output : (step.output ?? ""));
        const name = quote(step.plan.id);
        return failure && `Files that ${name} watches have changed since it passed, and it no longer does. ${failure}`;
      }
    }
  }

  async #againstApproval({ plan }: Step): Promise<string | undefined> {
    const [name, approved] = [quote(plan.id), this.#assignment.run.code?.lastApproved];
    const { git, checkpoint, missed } = await this.files();
    if (!git || !checkpoint || !approved)
      return `The files could not be compared with those that were approved, so ${name} must be approved again. ${missed}`;
    const changed = notByChecks(this.added, await compareCheckpoints(git, approved, checkpoint));
    if (changed.length === 0) return undefined;
    return `These files changed after ${name} was approved, and before the server could act on it: ${listNames(changed)}. It must be approved again.`;
  }

  async #isUnchanged(step: Step): Promise<boolean> {
    const watched = this.#watched.get(step.plan.id) ?? (isVerified(step) ? step.watched : undefined);
    const files = await this.files();
    if (!watched || (watched.checkpoint && !files.checkpoint)) return false;
    return (await breachesOf(watched, files, this.added)).length === 0;
  }

  async #verify({ plan }: Step, output: Json): Promise<string | undefined> {
    if (!plan.verify) return undefined;
    const { run } = this.#assignment;
    const { commands, timeoutSeconds } = plan.verify;
    // Sealed before the commands run, so that a change made meanwhile is checked next time.
    const files = await this.files();
    const watched = plan.recheck && folded(await sealOf(files, resolvePatterns(plan.recheck, run.cwd, files.top)));
    const outputFile = this.#writeOutput(output);
    const env = stepVariables(run, plan, outputFile);
    this.#evidence = this.#evidence.filter((check) => check.step !== plan.id);
    try {
      for (const command of commands) {
        const before = await this.files();
        const { evidence, failure } = await runVerify(this.#assignment, command, { env, timeoutSeconds });
        this.#evidence.push({ step: plan.id, ...evidence, tree: before.checkpoint?.tree });
        this.forgetFiles();
        if (this.#assignment.signal.aborted) await this.#noteAddedOnStopping(before);
        else await this.#noteAdded(before);
        if (failure) return failure;
      }
    } finally {
      // The output is there as it was reported, with any secret in it.
      rmSync(outputFile, { force: true });
    }
    if (watched) this.#watched.set(plan.id, watched);
    return undefined;
  }

  async #noteAdded({ git, checkpoint: before }: Files): Promise<void> {
    const now = await this.files();
    const changed = git && before && now.checkpoint ? await compareCheckpoints(git, before, now.checkpoint) : [];
    const [isInGroup, known] = [activeSteps(this.#assignment.run).length > 1, this.added];
    for (const { path, before, after } of changed) {
      if (!after || (before && !Object.hasOwn(known, path))) continue;
      this.#added.set(path, shortId(after.id));
      if (isInGroup) this.#doubtful.add(path);
    }
    // No agent may write under the step's seals, so a new file there is surely the check's, even one that Git ignores.
    const { protect, readOnly } = this.step.seals ?? {};
    for (const seal of [protect, readOnly].flatMap((each) => each ?? [])) {
      for (const { path, how, content } of await breachesOf(seal, now)) {
        if (how !== "added" || !content) continue;
        this.#added.set(path, content);
        this.#doubtful.delete(path);
      }
    }
  }

  /** Only while the claim stands, as when the server is closing. Otherwise the run has moved on, or gone. */
  async #noteAddedOnStopping(before: Files): Promise<void> {
    const { store, run, work, claim, log } = this.#assignment;
    try {
      const now = await store.load(run.id);
      if (now && claimedWork(now, work.address, claim.number)) await this.#noteAdded(before);
    } catch (error) {
      log.warn(`Could not tell which files the checks of ${run.id} added: ${messageOf(error)}`);
    }
  }

  #writeOutput(output: Json): string {
    const { run, claim, settings } = this.#assignment;
    try {
      const file = join(ensureScratch(settings, run.id), `output-${claim.number}`);
      writeFileSync(file, asText(output), { mode: 0o600 });
      return file;
    } catch (cause) {
      throw new StorageError(`Could not write the output for the checks to read: ${messageOf(cause)}.`, { cause });
    }
  }
}
