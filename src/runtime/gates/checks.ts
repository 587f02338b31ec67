// Tries the gates that the engine lists. What an unmet one costs is the engine's to say.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, type Json } from "../../base/json.ts";
import { clip, listNames, quote, tail } from "../../base/text.ts";
import type { Findings, Outcome } from "../../engine/commands.ts";
import type { Result } from "../../engine/events.ts";
import { type Gate, gatesAfter, gatesBeforeActing } from "../../engine/gates.ts";
import { type Evidence, findStep, type Step } from "../../engine/run.ts";
import { withRealPipes } from "../../process/real-pipes.ts";
import { StorageError } from "../../store/storage-error.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { refusalOf } from "../receipt.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { checkEnvironment, stepVariables } from "../work/command-env.ts";
import { OutputTail } from "../work/output-tail.ts";
import { ensureScratch } from "../work/scratch.ts";
import { changedFiles, digestFiles } from "./file-hashes.ts";
import { findMismatch } from "./output-schema.ts";

const EVIDENCE_CHARACTERS = 16_000;
const FEEDBACK_CHARACTERS = 4000;
/** What a shell gives for a command that could not be started. */
const NOT_STARTED = 127;

/** Proves an agent's report. A full disk is not the agent's fault, so it costs no attempt. */
export async function checkReport(assignment: Assignment, output: Json): Promise<Performed> {
  const checks = new Checks(assignment);
  try {
    return { outcome: await checks.judge({ output }), findings: checks.findings };
  } catch (error) {
    return { outcome: { kind: "interrupted", refusal: refusalOf(error) } };
  }
}

/** Has the server do a step of a step workflow, between the gates before it and those after it. */
export async function throughGates(assignment: Assignment, act: () => Promise<Outcome>): Promise<Performed> {
  const checks = new Checks(assignment);
  const acted = (await checks.firstUnmet(gatesBeforeActing(assignment.run), { output: null })) ?? (await act());
  return { outcome: acted.kind === "succeeded" ? await checks.judge(acted) : acted, findings: checks.findings };
}

class Checks {
  readonly findings: Required<Findings> = { evidence: [], digests: {} };
  readonly #assignment: Assignment;
  readonly #settings: Settings;

  constructor(assignment: Assignment) {
    this.#assignment = assignment;
    this.#settings = assignment.settings;
  }

  async judge(result: Result): Promise<Outcome> {
    const { run, work } = this.#assignment;
    const step = findStep(run, work.plan.id);
    return (step && (await this.firstUnmet(gatesAfter(run, step), result))) ?? { ...result, kind: "succeeded" };
  }

  async firstUnmet(gates: Gate[], result: Result): Promise<Outcome | undefined> {
    for (const gate of gates) {
      const reason = await this.#objection(gate, result.output);
      if (reason) return { ...result, kind: "unmet", gate: gate.kind, reason };
    }
    return undefined;
  }

  async #objection({ kind, step }: Gate, output: Json): Promise<string | undefined> {
    switch (kind) {
      case "schema":
        return findMismatch(step.plan.outputSchema ?? {}, output, this.#settings.secrets);
      case "protect": {
        const changed = await changedFiles(this.#assignment.run, step);
        if (changed.length === 0) return undefined;
        return `This step must leave its protected files as they were. Restore ${listNames(changed)}.`;
      }
      case "verify":
        return this.#verify(step, output, await this.#digest(step));
      case "recheck": {
        const digest = await this.#digest(step);
        const failure = digest === step.digest ? undefined : await this.#verify(step, step.output ?? "", digest);
        const name = quote(step.plan.id);
        return failure && `Files that ${name} watches have changed since it passed, and it no longer does. ${failure}`;
      }
    }
  }

  /** Taken before the commands run, so that a change made meanwhile is checked next time. */
  async #digest({ plan }: Step): Promise<string | undefined> {
    return plan.recheck && digestFiles(this.#assignment.run.cwd, plan.recheck);
  }

  async #verify({ plan }: Step, output: Json, digest: string | undefined): Promise<string | undefined> {
    if (!plan.verify) return undefined;
    const { commands, timeoutSeconds } = plan.verify;
    const outputFile = this.#writeOutput(output);
    const env = { ...checkEnvironment(this.#settings), ...stepVariables(this.#assignment.run, plan.id, outputFile) };
    try {
      for (const command of commands) {
        const evidence = { step: plan.id, command, ...(await this.#run(command, env, timeoutSeconds)) };
        this.findings.evidence.push(evidence);
        if (evidence.exitCode !== 0 || evidence.timedOut) return describeFailure(evidence, timeoutSeconds);
      }
    } finally {
      // The output is there as it was reported, with any secret in it.
      rmSync(outputFile, { force: true });
    }
    if (digest) this.findings.digests = { ...this.findings.digests, [plan.id]: digest };
    return undefined;
  }

  #writeOutput(output: Json): string {
    const { run, claim } = this.#assignment;
    try {
      const file = join(ensureScratch(this.#settings, run.id), `output-${claim.number}`);
      writeFileSync(file, asText(output), { mode: 0o600 });
      return file;
    } catch (cause) {
      throw new StorageError(`Could not write the output for the checks to read: ${messageOf(cause)}.`, { cause });
    }
  }

  async #run(
    command: string,
    env: NodeJS.ProcessEnv,
    timeoutSeconds: number,
  ): Promise<Omit<Evidence, "step" | "command">> {
    const { run, signal, runCommand, live, progress } = this.#assignment;
    const { secrets } = this.#settings;
    const ending = new OutputTail(secrets, EVIDENCE_CHARACTERS);
    const onOutput = (chunk: string, stream: "stdout" | "stderr"): void => {
      ending.add(chunk, stream);
      live.add(chunk, stream);
    };
    progress(`Running ${clip(command, 200)}`);
    live.add(`$ ${command}\n`, "stdout");
    const line = withRealPipes(secrets.restore(command), () => ensureScratch(this.#settings, run.id));
    const began = performance.now();
    const options = { cwd: run.cwd, env, timeoutMs: timeoutSeconds * 1000, signal, onOutput, endChildren: true };
    const result = await runCommand(line, options).catch((error) => {
      if (signal.aborted) return { exitCode: null, timedOut: false };
      ending.add(
        `It could not be started: ${existsSync(run.cwd) ? messageOf(error) : `the folder ${run.cwd} is gone`}.`,
        "stderr",
      );
      return { exitCode: NOT_STARTED, timedOut: false };
    });
    return { ...result, durationMs: Math.round(performance.now() - began), output: ending.finish() };
  }
}

function describeFailure({ command, exitCode, timedOut, output }: Evidence, timeoutSeconds: number): string {
  const how = timedOut ? `timed out after ${timeoutSeconds} s` : `exited with ${exitCode}`;
  return `The check \`${clip(command, 500)}\` ${how}.\n${tail(output, FEEDBACK_CHARACTERS)}`.trimEnd();
}
