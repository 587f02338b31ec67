// The commands that work on workflow files.
import type { Command } from "commander";
import type { Settings } from "../support/settings.ts";
import { withRuntime } from "./with-runtime.ts";

export function addWorkflowCommands(program: Command, settings: Settings): void {
  program
    .command("workflows")
    .description("list what can be started here, where each comes from and whether it is trusted")
    .option("--json", "print JSON")
    .action(({ json = false }) =>
      withRuntime(settings, async (runtime) => (await import("./workflows.ts")).printWorkflows(runtime, json)),
    );

  program
    .command("validate")
    .description("check workflow files or stepgate.yaml, naming every mistake by line and column")
    .argument("<file...>")
    .option("--json", "print JSON, with the plan that each file compiles to")
    .action((files: string[], { json = false }) =>
      withRuntime(settings, async (runtime) => (await import("./validate.ts")).validateFiles(runtime, files, json)),
    );

  program
    .command("trust")
    .description("let agents in this repository start a workflow that runs commands")
    .argument("[file or name]")
    .option("--all", "every workflow in the project's .workflows folders")
    .option("--cwd <folder>", "with the commands that it has for runs in this folder")
    .action(async (given: string | undefined, { all, cwd }, command: Command) => {
      if (all ? (given ?? cwd) !== undefined : given === undefined)
        command.error("error: give a file or a name, or else --all by itself");
      const { trustAll, trustOne } = await import("./trust.ts");
      await withRuntime(settings, (runtime) =>
        given === undefined ? trustAll(runtime) : trustOne(runtime, given, cwd),
      );
    });
}
