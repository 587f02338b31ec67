// Tries the gates that the engine lists. What an unmet one costs is the engine's to say.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, type Json } from "../../base/json.ts";
import type { Advice } from "../../engine/advice.ts";
import type { Obstacle } from "../../engine/agents.ts";
import { checksOf } from "../../engine/checks.ts";
import type { Seal } from "../../engine/code.ts";
import type { Outcome } from "../../engine/commands.ts";
import type { Result } from "../../engine/events.ts";
import type { Failure } from "../../engine/failures.ts";
import { type Gate, gatesAfter, gatesBeforeActing, owesEvidence } from "../../engine/gates.ts";
import { type Evidence, findStep, isVerified, passed, type Step } from "../../engine/run.ts";
import { claimedWork } from "../../engine/server-commands.ts";
import { compareCheckpoints } from "../../git/compare.ts";
import { standingApproval } from "../../proof/chain.ts";
import { StorageError } from "../../store/storage-error.ts";
import { messageOf } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import { ensureScratch } from "../../support/scratch.ts";
import { describeFailure } from "../../view/failures.ts";
import type { Chain } from "../../workspace/chain.ts";
import { resolvePatterns } from "../../workspace/patterns.ts";
import { explainBreaches, findBreaches } from "../../workspace/protection.ts";
import { breachesOf, folded, sealOf } from "../../workspace/seals.ts";
import { refusalOf } from "../receipt.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { variablesOf } from "../work/command-env.ts";
import { Lookout } from "./lookout.ts";
import { findMismatch } from "./output-schema.ts";
import { runVerify } from "./verify.ts";

const testsGate = lazy(() => import("./tests.ts"));
const ownEvidence = lazy(() => import("../proof/own-evidence.ts"));

/** Tries the gates on an agent's report. A full disk is not the agent's fault, so it costs no attempt. */
export async function checkReport(assignment: Assignment, output: Json): Promise<Performed> {
  const checks = new Checks(assignment);
  try {
    return checks.ending(await checks.tryGates({ output }));
  } catch (error) {
    return { outcome: { kind: "interrupted", refusal: refusalOf(error) } };
  }
}

/** Has the server do a step of a step workflow, between the gates before it and those after it. */
export async function throughGates(assignment: Assignment, act: () => Promise<Outcome>): Promise<Performed> {
  const checks = new Checks(assignment);
  const unmet = await checks.firstUnmet(gatesBeforeActing(assignment.run, checks.step), { output: null });
  if (unmet) return checks.ending(unmet);
  const acted = await act();
  checks.lookout.blameStep();
  if (acted.kind !== "succeeded") return checks.ending(acted);
  // An error fails the attempt. If the work counted as lost, the block would act a second time.
  const outcome = await checks
    .tryGates(acted)
    .catch((error): Outcome => ({ ...acted, kind: "failed", reason: messageOf(error), crashed: true }));
  return checks.ending(outcome);
}

export class Checks {
  step: Step;
  readonly lookout: Lookout;
  readonly #assignment: Assignment;
  #evidence: Evidence[] = [];
  readonly #watched = new Map<string, Seal>();
  #added: Seal["hashes"] | undefined;

  constructor(assignment: Assignment, chain?: Chain) {
    this.#assignment = assignment;
    this.lookout = new Lookout(assignment, chain);
    this.step = findStep(assignment.run, assignment.work.plan.id) as Step;
  }

  ending(outcome: Outcome): Performed {
    const findings = { evidence: this.#evidence, watched: Object.fromEntries(this.#watched), added: this.#added };
    return { outcome, findings, trail: this.lookout.trail };
  }

  async tryGates(result: Result): Promise<Outcome> {
    const { run } = this.#assignment;
    const obstacle = this.step.plan.tests && (await this.#obstacleToTests());
    if (obstacle) return { kind: "blocked", obstacle };
    const unmet = await this.firstUnmet(gatesAfter(run, this.step), result);
    if (!unmet && owesEvidence(run, this.step)) await this.makeEvidence(result.output);
    return unmet ?? { ...result, kind: "succeeded" };
  }

  /** Runs the clean checks that the run's proof will ask for. */
  async makeEvidence(output: Json): Promise<void> {
    const { chain } = await this.lookout.files();
    if (chain) await (await ownEvidence()).makeEvidence(this.#assignment, chain, output);
    this.lookout.blameStep();
  }

  async firstUnmet(gates: Gate[], result: Result): Promise<Outcome | undefined> {
    for (const gate of gates) {
      const failure = await this.#try(gate, result.output);
      // No agent can mend tests that load another copy of the code.
      if (failure?.kind === "tests" && failure.unmet.kind === "otherCopy" && !this.step.plan.task)
        return { kind: "blocked", obstacle: { cause: "cannot_test", reason: describeFailure(failure) } };
      if (failure)
        return { ...result, kind: "unmet", gate: gate.kind, reason: describeFailure(failure), advice: failure.advice };
    }
    return undefined;
  }

  async #try({ kind, step }: Gate, output: Json): Promise<(Failure & { advice?: Advice[] }) | undefined> {
    const { run, settings } = this.#assignment;
    switch (kind) {
      case "approvedFiles":
        return this.#againstApproval(step);
      case "schema": {
        const mismatch = await findMismatch(step.plan.outputSchema ?? {}, output, settings.secrets);
        return mismatch === undefined ? undefined : { kind, mismatch };
      }
      case "readOnly":
      case "protect": {
        const breaches = await explainBreaches(run, this.step, kind, await this.lookout.files(), settings);
        return (
          breaches && {
            kind,
            ...breaches,
            isByChecks: this.#evidence.some((check) => check.step === step.plan.id && !check.tests),
          }
        );
      }
      case "verify":
        return this.#verify(step, output);
      case "tests":
        return this.#tests();
      case "recheck": {
        if (await this.#isUnchanged(step)) return undefined;
        const failure = await this.#verify(step, step.plan === this.step.plan ? output : (step.output ?? ""));
        return failure && { kind, step: step.plan.id, failure };
      }
    }
  }

  async #obstacleToTests(): Promise<Obstacle | undefined> {
    // A block has acted by now, and would act again once the hold was lifted.
    if (this.step.plan.task) return undefined;
    return (await ownEvidence()).obstacleToTests(this.#assignment.run, this.#assignment);
  }

  async #tests(): Promise<Failure | undefined> {
    const chain = await this.lookout.chain();
    const { evidence, failure } = await (await testsGate()).tryTests(this.#assignment, this.step, chain);
    this.#evidence = [...this.#evidence.filter(({ tests }) => !tests), evidence];
    this.lookout.blameStep();
    return failure;
  }

  async #againstApproval({ plan: { id: step } }: Step): Promise<Failure | undefined> {
    const { chain, missed } = await this.lookout.files();
    const approved = chain && standingApproval(chain.links);
    if (!approved) return { kind: "uncompared", step, cause: missed };
    const paths = await notByChecks(
      await compareCheckpoints(chain.git, await chain.withReformatting(approved), chain.latest),
      chain,
    );
    return paths.length > 0 ? { kind: "unapproved", step, paths } : undefined;
  }

  async #isUnchanged(step: Step): Promise<boolean> {
    const watched = this.#watched.get(step.plan.id) ?? (isVerified(step) ? step.watched : undefined);
    const files = await this.lookout.files();
    if (!watched || (watched.checkpoint && !files.chain)) return false;
    return (await notByChecks(await breachesOf(watched, files), files.chain)).length === 0;
  }

  async #verify({ plan }: Step, output: Json): Promise<Failure | undefined> {
    if (!plan.verify) return undefined;
    const { run } = this.#assignment;
    const { timeoutSeconds } = plan.verify;
    // Sealed before the commands run, so that a change made meanwhile is checked next time.
    const files = await this.lookout.files();
    const watched = plan.recheck && folded(await sealOf(files, resolvePatterns(plan.recheck, run.cwd, files.top)));
    this.#evidence = this.#evidence.filter((check) => check.step !== plan.id || check.tests);
    for (const check of checksOf(plan)) {
      const { tree, extras } = (await this.lookout.files()).chain?.latest ?? {};
      const outputFile = writeOutputFile(this.#assignment, check.output ?? output);
      const env = variablesOf(run, plan, outputFile);
      const evidence = await runVerify(this.#assignment, check, { env, timeoutSeconds }).finally(() =>
        rmSync(outputFile, { force: true }),
      );
      this.#evidence.push({ step: plan.id, ...evidence, tree, extras });
      this.lookout.blameCheck();
      await (this.#assignment.signal.aborted ? this.#noteAddedOnStopping() : this.#noteAdded());
      if (!passed(evidence)) return { kind: "check", evidence, timeoutSeconds, message: check.message };
    }
    if (watched) this.#watched.set(plan.id, watched);
    return undefined;
  }

  /** Notes new files under the step's seals as the check's. The seals held before it ran, so no agent wrote them. */
  async #noteAdded(): Promise<void> {
    const files = await this.lookout.files();
    for (const gate of ["protect", "readOnly"] as const) {
      const [breaches] = await findBreaches(this.step, gate, files);
      const added = breaches.flatMap(({ path, how, content }) => (how === "added" && content ? [[path, content]] : []));
      const { seals } = this.step;
      if (!seals || added.length === 0) continue;
      this.#added = { ...this.#added, ...Object.fromEntries(added) };
      this.step = { ...this.step, seals: { ...seals, byChecks: { ...seals.byChecks, ...this.#added } } };
    }
  }

  /** For stopped checks. It notes their files only if the claim still stands, as when the server is closing. */
  async #noteAddedOnStopping(): Promise<void> {
    const { store, run, work, claim, log } = this.#assignment;
    try {
      const now = await store.load(run.id);
      if (now && claimedWork(now, work.address, claim.number)) await this.#noteAdded();
    } catch (error) {
      log.warn(`Could not tell which files the checks of ${run.id} added: ${messageOf(error)}`);
    }
  }
}

function writeOutputFile({ run, claim, settings }: Assignment, output: Json): string {
  try {
    const file = join(ensureScratch(settings, run.id), `output-${claim.number}`);
    writeFileSync(file, asText(output), { mode: 0o600 });
    return file;
  } catch (cause) {
    throw new StorageError(`Could not write the output for the checks to read: ${messageOf(cause)}.`, { cause });
  }
}

async function notByChecks(changes: { path: string }[], chain: Chain | undefined): Promise<string[]> {
  const added = changes.length > 0 ? await chain?.writtenByChecks() : undefined;
  return changes.map(({ path }) => path).filter((path) => !added?.has(path));
}
