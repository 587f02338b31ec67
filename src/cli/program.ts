import { Command, CommanderError, Option } from "commander";
import { PLUGIN_FLAG } from "../clients/watched.ts";
import { againstCommand } from "../runtime/callers.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { VERSION } from "../support/package.ts";
import { readSettings, resolvePath, type Settings } from "../support/settings.ts";
import { addAgentCommands } from "./agent-commands.ts";
import { addCodeCommands } from "./code-commands.ts";
import { addHttpCommands } from "./http-commands.ts";
import { addLandingCommands } from "./landing-commands.ts";
import { EXIT } from "./main.ts";
import { addMemoryCommands } from "./memory.ts";
import { addRunCommands } from "./run-commands.ts";
import { addSetupCommands } from "./setup-commands.ts";
import { addWorkflowCommands } from "./workflow-commands.ts";

export async function runProgram(settings: Settings): Promise<void> {
  // `stepgate runs | head` closes the pipe early, which is no fault.
  process.stdout.on("error", () => {});
  try {
    // A project's settings start this with `node -e`. Without process.argv, commander would then miscount the arguments.
    await programFor(settings).parseAsync(process.argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  }
}

export function programFor(settings: Settings): Command {
  const program = new Command("stepgate")
    .description("Holds a coding agent to a process.")
    .version(VERSION)
    .exitOverride()
    .hook("preSubcommand", async ({ args }) => {
      const objection = await againstCommand(args, settings);
      if (objection) throw new CommandFailed(objection);
    });

  program
    .command("mcp")
    .description("serve the tools on standard input and output")
    .option("--cwd <folder>", "the project, for a client that does not start its servers there")
    .addOption(new Option(PLUGIN_FLAG).hideHelp())
    .action(async ({ cwd, plugin }) =>
      (await import("./mcp.ts")).serveStdio(cwd ? movedTo(cwd, settings) : settings, plugin),
    );
  addHttpCommands(program, settings);
  addSetupCommands(program, settings);
  addWorkflowCommands(program, settings);
  addAgentCommands(program, settings);
  addRunCommands(program, settings);
  addCodeCommands(program, settings);
  addLandingCommands(program, settings);
  program
    .command("worker")
    .description("carry on this machine's unattended runs, and run the async jobs of a team")
    .action(async () => (await import("./worker.ts")).runWorker(settings));
  program
    .command("export")
    .description("write runs with their histories and children, as lines of JSON")
    .argument("[runs...]", "all of them, if none is named")
    .option("--output <file>", "write to this file rather than to standard output")
    .action(async (ids: string[], { output }) => (await import("./transfer.ts")).exportRuns(settings, ids, output));
  program
    .command("import")
    .description("add the runs of an export; safe to repeat")
    .argument("<file>", "or - for standard input")
    .action(async (file: string) => (await import("./transfer.ts")).importRuns(settings, file));
  addMemoryCommands(program, settings);
  return program;
}

function movedTo(folder: string, settings: Settings): Settings {
  try {
    process.chdir(resolvePath(folder, settings));
  } catch (error) {
    throw new CommandFailed(`Cannot work in ${folder}: ${messageOf(error)}`);
  }
  return readSettings();
}
