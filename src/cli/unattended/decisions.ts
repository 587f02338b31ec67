// Asks the person at the terminal for what a run waits for. Any other door may answer first.
import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { describeAmount, type Shortfall } from "../../engine/amounts.ts";
import type { Person, Run, Step } from "../../engine/run.ts";
import type { Request, Runtime } from "../../runtime/runtime.ts";
import { attemptsOf } from "../../view/whole-attempts.ts";
import { approvalOf, findingsOf, type Shown, wholeTextOf } from "../approval.ts";
import { indent, printNote } from "../terminal.ts";
import { personAtTerminal } from "../with-runtime.ts";

/** Keys that were pressed before the question was shown are read in this time, and dropped. */
const TYPED_AHEAD_MS = 150;

type Ask = (question: string) => Promise<string>;

/** Gives undefined if the person leaves it for later, as Ctrl-D also does. Rejects once `signal` is aborted. */
export async function askForDecision(
  runtime: Runtime,
  run: Run,
  step: Step,
  signal: AbortSignal,
): Promise<Request | undefined> {
  const by = personAtTerminal(runtime.settings);
  const shown = await describe(runtime, run, step);
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: "" });
  const closed = new AbortController();
  terminal.on("SIGINT", () => process.emit("SIGINT", "SIGINT")).on("close", () => closed.abort());
  const ask: Ask = async (question) =>
    (await terminal.question(`${question} `, { signal: AbortSignal.any([signal, closed.signal]) })).trim();
  try {
    await sleep(TYPED_AHEAD_MS, undefined, { signal });
    terminal.write(null, { ctrl: true, name: "u" });
    printNote(`\n${run.title ?? run.plan.name} (${run.id}), at ${step.plan.id}:`);
    for (const part of shown.parts) printNote(indent(part, 4));
    const { plan, ticket, question, obstacle } = step;
    const cited = { by, step: plan.id, ticket };
    if (obstacle?.shortfall) return await askForBudget(ask, by, obstacle.shortfall);
    if (obstacle) return (await choose(ask, ["try again", "later"])) === "later" ? undefined : { type: "retry", by };
    if (question) {
      const answer = await ask("Your answer (nothing for later):");
      return answer ? { type: "answer", ...cited, answer } : undefined;
    }
    const type = await choose(ask, ["approve", "reject", "later"]);
    if (type === "later") return undefined;
    let comment = await ask(type === "approve" ? "A comment, if you have one:" : "What should change?");
    while (type === "reject" && !comment) comment = await ask("The agent needs to know what should change:");
    return { type, ...cited, tree: shown.tree, comment: comment || undefined };
  } catch (error) {
    if (signal.aborted || !closed.signal.aborted) throw error;
    return undefined;
  } finally {
    terminal.close();
  }
}

async function describe(runtime: Runtime, run: Run, step: Step): Promise<Shown> {
  const asked = step.obstacle?.reason ?? step.question?.text;
  if (asked !== undefined) return { parts: [asked] };
  const { parts, tree } = await approvalOf(runtime, run, step, await attemptsOf(runtime.store, run));
  return { parts: [wholeTextOf(step), ...findingsOf(step), ...parts], tree };
}

async function askForBudget(ask: Ask, by: Person, { scope, unit, spent }: Shortfall): Promise<Request | undefined> {
  for (;;) {
    const typed = await ask(`A new limit in ${unit}, above ${describeAmount(unit, spent)} (nothing for later):`);
    if (!typed) return undefined;
    const limit = Number(typed.replace(/^\$/, ""));
    if (Number.isFinite(limit) && limit > spent) return { type: "setBudget", by, scope, budget: { [unit]: limit } };
  }
}

async function choose<Choice extends string>(ask: Ask, choices: Choice[]): Promise<Choice> {
  for (;;) {
    const typed = (
      await ask(`${choices.map((choice) => `[${choice[0]}]${choice.slice(1)}`).join(", ")}?`)
    ).toLowerCase();
    const choice = typed && choices.find((each) => each.startsWith(typed));
    if (choice) return choice;
  }
}
