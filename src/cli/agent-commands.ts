// The commands that run a workflow from the terminal, and those for the agents that it starts.
import { type Command, InvalidArgumentError } from "commander";
import { type Amounts, UNITS, type Unit } from "../engine/amounts.ts";
import type { Settings } from "../support/settings.ts";
import { act } from "./acting.ts";
import { wholeNumber } from "./whole-numbers.ts";
import { personAtTerminal, withRuntime } from "./with-runtime.ts";

const NO_WAIT = "exit with 3 once only a person can move the runs on";
const UNIT_WORDS: Record<Unit, string> = { usd: "US dollars", tokens: "tokens", minutes: "minutes of agents' work" };

export function addAgentCommands(program: Command, settings: Settings): void {
  const by = personAtTerminal(settings);
  const run = program
    .command("run")
    .description("run a block workflow, or a step workflow with agents that Stepgate starts")
    .argument("<file or name>")
    .option("-i, --input <name=value>", "one of its inputs; may be repeated", addInput)
    .option(
      "--agent <name>",
      "does every step that names no agent: claude, codex, gemini, opencode, copilot, or one of stepgate.yaml",
    )
    .option("--each <file>", "start a run for each task of a list: lines, JSON, Markdown or CSV; - is standard input")
    .option("--dry-run", "print the tasks of --each, and start nothing")
    .option("--parallel <count>", "how many of those runs work at once (default: 1)", wholeNumber)
    .option("--here", "work and commit in this checkout, and not in a clone")
    .option("--no-wait", NO_WAIT)
    .action(async (given: string, options) => {
      if (options.parallel !== undefined && options.each === undefined) run.error("error: --parallel needs --each");
      if (options.dryRun && options.each === undefined) run.error("error: --dry-run needs --each");
      const budget = budgetOf({ usd: options.budgetUsd, tokens: options.budgetTokens, minutes: options.budgetMinutes });
      await (await import("./run.ts")).runWorkflow(settings, given, options.input ?? [], { ...options, budget });
    });
  for (const unit of UNITS)
    run.option(`--budget-${unit} <amount>`, `the most ${UNIT_WORDS[unit]} for all the runs`, amount);

  program
    .command("resume")
    .description("carry on with unattended runs whose process has gone")
    .argument("[run...]")
    .option("--all", "every one on this machine")
    .option("--no-wait", NO_WAIT)
    .action(async (ids: string[], { all = false, wait }, command: Command) => {
      if (all === ids.length > 0) command.error("error: give a run, or else --all");
      const { resumeRuns } = await import("./unattended/start.ts");
      await withRuntime(settings, (runtime) => resumeRuns(runtime, ids, { wait }), "runner");
    });

  program
    .command("answer")
    .description("answer the question that a step asks")
    .argument("<run>")
    .argument("<step>")
    .argument("<text>")
    .option("--ticket <number>", "act only if the step still has this ticket", wholeNumber)
    .action((id: string, step: string, answer: string, { ticket }) =>
      act(settings, id, (runtime) => runtime.send(id, { type: "answer", by, step, ticket, answer })),
    );

  program
    .command("retry")
    .description("have an agent that is held up, as by a sign-in or a rate limit, try again now")
    .argument("<run>")
    .action((id: string) => act(settings, id, (runtime) => runtime.send(id, { type: "retry", by })));

  const raise = program
    .command("budget")
    .description("set what a run's agents may spend in all")
    .argument("<run>")
    .option("--batch", "set the budget that it shares with the other runs of its --each")
    .action((id: string, { batch, ...limits }) => {
      const budget = budgetOf(limits) ?? raise.error("error: give --usd, --tokens or --minutes");
      return act(settings, id, (runtime) =>
        runtime.send(id, { type: "setBudget", by, scope: batch ? "batch" : "run", budget }),
      );
    });
  for (const unit of UNITS) raise.option(`--${unit} <amount>`, `the most ${UNIT_WORDS[unit]}`, amount);
}

function budgetOf(limits: Amounts): Amounts | undefined {
  const given = Object.entries(limits).filter(([, limit]) => limit !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

function amount(text: string): number {
  if (/^\d{0,15}\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, such as 5 or 0.25.");
}

function addInput(pair: string, earlier: [string, string][] = []): [string, string][] {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as name=value.");
  return [...earlier, [pair.slice(0, equals), pair.slice(equals + 1)]];
}
