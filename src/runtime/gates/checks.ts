// The gates that need the world: verify, protect and recheck.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, type Json } from "../../base/json.ts";
import { clip, listNames, quote, tail } from "../../base/text.ts";
import type { Proof } from "../../engine/commands.ts";
import { type Evidence, findStep, type Step, stepsToRecheck } from "../../engine/run.ts";
import { withRealPipes } from "../../process/real-pipes.ts";
import { StorageError } from "../../store/run-store.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { refusalOf } from "../receipt.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { checkEnvironment, stepVariables } from "../work/command-env.ts";
import { OutputTail } from "../work/output-tail.ts";
import { ensureScratch } from "../work/scratch.ts";
import { changedFiles, digestFiles } from "./file-hashes.ts";

const EVIDENCE_CHARACTERS = 16_000;
const FEEDBACK_CHARACTERS = 4000;
/** What a shell gives for a command that could not be started. */
const NOT_STARTED = 127;

/** Proves an agent's report. A full disk is not the agent's fault, so it costs no attempt. */
export function checkReport(assignment: Assignment, settings: Settings, output: Json): Promise<Performed> {
  return judgeReport(assignment, settings, output).catch((error) => ({
    outcome: { kind: "interrupted", refusal: refusalOf(error) },
  }));
}

/** The step's own checks come first, since their failure is the more useful news. */
async function judgeReport(assignment: Assignment, settings: Settings, output: Json): Promise<Performed> {
  const checks = new Checks(assignment, settings);
  const { proof } = checks;
  const failure = await checks.prove(output);
  if (failure) return { proof, outcome: { kind: "failed", output, reason: failure } };
  const broken = await checks.recheck();
  if (!broken) return { proof, outcome: { kind: "succeeded", output } };
  const advice = `Mend that, then report ${quote(assignment.work.plan.id)} again. No attempt was used.`;
  return { proof, outcome: { kind: "recheckFailed", reason: `${broken}\n${advice}` } };
}

/** Each method gives the reason for a failure, or nothing. What was run gathers in `proof`. */
export class Checks {
  readonly proof: Required<Proof> = { evidence: [], digests: {} };
  readonly #assignment: Assignment;
  readonly #settings: Settings;

  constructor(assignment: Assignment, settings: Settings) {
    this.#assignment = assignment;
    this.#settings = settings;
  }

  async prove(output: Json): Promise<string | undefined> {
    const { run, work } = this.#assignment;
    const step = findStep(run, work.plan.id);
    if (!step) return undefined;
    const changed = await changedFiles(run, step);
    if (changed.length > 0)
      return `This step must leave its protected files as they were. Restore ${listNames(changed)}.`;
    return this.#verify(step, output, await this.#digest(step));
  }

  async recheck(): Promise<string | undefined> {
    for (const step of stepsToRecheck(this.#assignment.run)) {
      const digest = await this.#digest(step);
      const failure = digest === step.digest ? undefined : await this.#verify(step, step.output ?? "", digest);
      if (failure)
        return `Files that ${quote(step.plan.id)} watches have changed since it passed, and it no longer does. ${failure}`;
    }
    return undefined;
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
        this.proof.evidence.push(evidence);
        if (evidence.exitCode !== 0 || evidence.timedOut) return describeFailure(evidence, timeoutSeconds);
      }
    } finally {
      // The output is there as it was reported, with any secret in it.
      rmSync(outputFile, { force: true });
    }
    if (digest) this.proof.digests = { ...this.proof.digests, [plan.id]: digest };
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
      signal.throwIfAborted();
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
