// The commands that set a client up, check it and show the product off.
import { type Command, InvalidArgumentError, Option } from "commander";
import { listNames } from "../base/text.ts";
import { SETUP_NAMES } from "../clients/setup/names.ts";
import { type Settings, TOOL_SETS, type ToolSetName } from "../support/settings.ts";

export function addSetupCommands(program: Command, settings: Settings): void {
  const client = (description: string): Option => new Option("--client <name>", description).choices(SETUP_NAMES);

  program
    .command("init")
    .description("set a client up for your account or for this project, and write a starter workflow here")
    .addOption(client("the client to set up"))
    .option("--project", "write the project's own settings, to commit; without --client, for claude and codex")
    .option("--tools <sets>", `any of ${TOOL_SETS.join(",")}; at first, steps alone`, toolSets)
    .option("--git-hook", "with --project, also refuse a push that has no proof")
    .addOption(new Option("--ci <service>", "with --project, also write a job that checks proofs").choices(["github"]))
    .option("--dry-run", "only show what would change")
    .option("--remove", "take Stepgate out of the client's settings, or only the hook or job that is named")
    .action(async (options, command: Command) => {
      if ((options.gitHook || options.ci) && !options.project)
        command.error("error: --git-hook and --ci need --project");
      if (!options.client && !options.project) command.error("error: give --client <name>, or --project");
      await (await import("./init.ts")).init(options, settings);
    });

  program
    .command("doctor")
    .description("check the whole set-up, and say how to mend it")
    .addOption(client("check this client, rather than each that is set up"))
    .addOption(
      new Option("--tests", "instead, run the tests of HEAD in a clean checkout, as the gates will").conflicts(
        "client",
      ),
    )
    .option("--fresh", "with --tests, set up and run anew, even if results are kept")
    .option("--json", "print JSON")
    .action(async (options, command: Command) => {
      if (options.fresh && !options.tests) command.error("error: --fresh needs --tests");
      await (await import("./doctor.ts")).doctor(options, settings);
    });

  program
    .command("demo")
    .description("watch a scripted agent take a feature to a proved branch")
    .option("--pace <seconds>", "the pause after each move", seconds, 2)
    .action(async (options) => (await import("./demo/demo.ts")).demo(options, settings));

  // Listed for the help. src/cli.ts runs it without coming here.
  program.command("hook").description("answer a Claude Code or Codex hook event on standard input");
}

function toolSets(text: string): ToolSetName[] {
  const given = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const sets = TOOL_SETS.filter((name) => given.includes(name));
  if (sets.length > 0 && sets.length === new Set(given).size) return sets;
  throw new InvalidArgumentError(`Give any of ${listNames(TOOL_SETS)}, with commas between.`);
}

function seconds(text: string): number {
  if (!/^(\d{1,3}(\.\d+)?|\.\d+)$/.test(text)) throw new InvalidArgumentError("Give a number of seconds, such as 0.5.");
  return Number(text);
}
