// `stepgate demo`: the real commands take a scripted agent from a sentence to a proved branch, in a scratch repository.
import { setTimeout as sleep } from "node:timers/promises";
import { CommandFailed, messageOf } from "../../support/errors.ts";
import { createLog } from "../../support/log.ts";
import type { Settings } from "../../support/settings.ts";
import { shellWord } from "../../support/shell-word.ts";
import { exitCleanly } from "../lifetime.ts";
import { indent, print } from "../terminal.ts";
import { STEP_OF_THE_KILL } from "./agent.ts";
import { WORKFLOW_FILE } from "./project.ts";
import { type Command, Stage } from "./stage.ts";

/** How many pauses a person gets to open the page, and to decide on it. */
const OPENING_PAUSES = 2;
const DECIDING_PAUSES = 20;
const EXIT_DEADLINE_MS = 8000;
/** How long a decision on the page may take to show in the progress. */
const NEWS_MS = 5000;

export async function demo({ pace }: { pace: number }, settings: Settings): Promise<void> {
  const stage = new Stage(settings, pace);
  exitCleanly(createLog(settings), () => stage.close(), EXIT_DEADLINE_MS);
  try {
    await stage.makeRepository();
    const page = settings.http.dashboard ? await stage.servePage() : undefined;
    const isWatched = page !== undefined && process.stdout.isTTY;
    await new Play(stage, pace, page, isWatched).perform();
    if (isWatched) return print(`\nThe page stays up at ${page} until you press Ctrl-C.`);
  } catch (error) {
    if (stage.isClosed) return;
    await stage.close();
    throw new CommandFailed(`The demo failed: ${messageOf(error)}`);
  }
  await stage.close();
}

class Play {
  readonly #stage: Stage;
  readonly #paceSeconds: number;
  readonly #page: string | undefined;
  /** A person is at the terminal, and has a page to decide on. */
  readonly #isWatched: boolean;

  constructor(stage: Stage, paceSeconds: number, page: string | undefined, isWatched: boolean) {
    this.#stage = stage;
    this.#paceSeconds = paceSeconds;
    this.#page = page;
    this.#isWatched = isWatched;
  }

  async perform(): Promise<void> {
    print("A scripted agent builds a feature in a scratch repository: a plan, each task test first, and an approval.");
    if (this.#page) print(`Watch it at ${this.#page}`);
    await this.#pause(this.#isWatched ? OPENING_PAUSES : 0);
    const id = await this.#runUntilKilled();
    const { status, branch } = await this.#resume(id);
    if (status !== "completed") return print(`\nThe run is ${status}, so its branch has no proof.`);
    print("\nThe proof names the tests that fail without the change and pass with it, in a clean checkout.");
    await this.#show("proof", branch);
  }

  /** Gives the run's id. */
  async #runUntilKilled(): Promise<string> {
    const run = this.#type("run", WORKFLOW_FILE, "--agent", "scripted", "--input", "feature=Retry failed uploads");
    let [id, isKilled] = [undefined as string | undefined, false];
    for await (const line of run.progress) {
      id ??= /^run_\w+/.exec(line)?.[0];
      print(indent(line, 2));
      if (line.includes("tasks[1].code  scripted is working  attempt 2"))
        print("      (The agent had made the test pass by changing it. That was refused, and it is told why:)");
      if (isKilled || !line.includes(`${STEP_OF_THE_KILL}  scripted is working`)) continue;
      await this.#pause();
      run.kill();
      isKilled = true;
    }
    await run.output;
    if (!id || !isKilled) throw new Error("The run ended before its second task.");
    print("\nStepgate is killed with SIGKILL in the middle of that step. No finished work and no attempt is lost.");
    await this.#pause();
    this.#stage.releaseAgent();
    return id;
  }

  async #resume(id: string): Promise<{ status: string; branch: string }> {
    const resumed = this.#type("resume", id);
    let decided = new AbortController();
    let deciding: Promise<void> | undefined;
    for await (const line of resumed.progress) {
      // An indented line belongs to the one before. Any other means that the step no longer waits.
      if (!line.startsWith(" ")) {
        decided.abort();
        await deciding;
      }
      print(indent(line, 2));
      if (!line.includes("To decide:")) continue;
      decided = new AbortController();
      deciding = this.#approve(id, decided.signal).catch((error) => {
        if (!this.#stage.isClosed) print(messageOf(error));
        resumed.kill();
      });
    }
    decided.abort();
    const result = await resumed.output;
    if (!result) throw new Error("The run could not be carried to its end.");
    return JSON.parse(result);
  }

  async #approve(id: string, decided: AbortSignal): Promise<void> {
    print("\nThe run waits for a person, who is shown all that has changed.");
    await this.#show("diff", id);
    const pauses = this.#isWatched ? DECIDING_PAUSES : 1;
    if (this.#isWatched)
      print(
        `\nApprove or reject it at ${this.#page}/#/runs/${id}, or in ${pauses * this.#paceSeconds} s the demo approves.`,
      );
    await this.#pause(pauses, decided).catch(() => {});
    // The person may still get in first.
    if (!decided.aborted)
      await this.#show("approve", id, "hand-over").catch((error) => this.#unlessDecided(error, decided));
  }

  async #unlessDecided(error: unknown, decided: AbortSignal): Promise<void> {
    await sleep(NEWS_MS, undefined, { signal: decided }).catch(() => {});
    if (!decided.aborted) throw error;
  }

  #type(...args: string[]): Command {
    const command = this.#stage.stepgate(...args);
    print(`\n$ stepgate ${args.map(shellWord).join(" ")}`);
    return command;
  }

  async #show(...args: string[]): Promise<void> {
    const { progress, output } = this.#type(...args);
    for await (const line of progress) print(indent(line, 2));
    const printed = (await output).trimEnd();
    if (!printed) throw new Error(`\`stepgate ${args[0]}\` did not succeed.`);
    print(indent(printed, 2));
  }

  #pause(times = 1, signal?: AbortSignal): Promise<void> {
    return sleep(times * this.#paceSeconds * 1000, undefined, { signal });
  }
}
