// The commands that take a completed run's change further.
import type { Command } from "commander";
import type { Settings } from "../support/settings.ts";
import { withRuntime } from "./with-runtime.ts";

const NO_WAIT = "exit with 3 once only a person can move the follow-up on";
const GOALS = {
  land: "rebase proved runs, prove them again, and move the branch that they came from",
  pr: "rebase proved runs, prove them again, push them, and open their pull requests",
} as const;

export function addLandingCommands(program: Command, settings: Settings): void {
  for (const goal of ["land", "pr"] as const)
    program
      .command(goal)
      .description(GOALS[goal])
      .argument("[run...]")
      .option("--all", "every proved run of this repository that has not landed")
      .option("--onto <branch>", "in place of the branch that each came from")
      .option("--agent <name>", "mends a change that conflicts there, or breaks a test")
      .option("--no-wait", NO_WAIT)
      .action(async (ids: string[], { all = false, ...flags }, command: Command) => {
        if (all === ids.length > 0) command.error("error: give a run, or else --all");
        const { landRuns } = await import("./landing.ts");
        await withRuntime(settings, (runtime) => landRuns(runtime, goal, ids, flags), "runner");
      });

  program
    .command("revise")
    .description("change a completed run's branch and prove it again: by an agent, or by your own commits")
    .argument("<run>")
    .option("--comment <text>", "what the agent is to do; without it, your commits on the branch are proved")
    .option("--agent <name>", "in place of the one that did the run")
    .option("--no-wait", NO_WAIT)
    .action(async (id: string, flags) => {
      const { reviseRun } = await import("./landing.ts");
      await withRuntime(settings, (runtime) => reviseRun(runtime, id, flags), "runner");
    });
}
