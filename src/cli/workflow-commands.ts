// The commands that work on workflow files.
import { type Command, InvalidArgumentError } from "commander";
import { quote } from "../base/text.ts";
import type { PlanStep } from "../engine/plan.ts";
import { messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { InvalidDocument, type Located } from "../workflow/problems.ts";
import { recordTrust, runsCommands } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { EXIT } from "./main.ts";
import { indent, print, printJson } from "./terminal.ts";
import { sourceOf, withRuntime } from "./with-runtime.ts";

interface Verdict {
  file: string;
  valid: boolean;
  errors: Partial<Located>[];
  warnings: Located[];
  plan?: Workflow["plan"];
}

export function addWorkflowCommands(program: Command, settings: Settings): void {
  program
    .command("validate")
    .description("check workflow files, naming every mistake by line and column")
    .argument("<file...>")
    .option("--json", "print JSON, with the plan that each file compiles to")
    .action((files: string[], { json }) =>
      withRuntime(settings, async (runtime) => {
        const verdicts: Verdict[] = [];
        for (const file of files) verdicts.push(await validate(file, runtime.validate({ path: file })));
        if (json) printJson(verdicts);
        else verdicts.forEach(printVerdict);
        if (verdicts.some(({ valid }) => !valid)) process.exitCode = EXIT.refused;
      }),
    );

  program
    .command("run")
    .description("run a block workflow, and print its result as JSON")
    .argument("<file or name>")
    .option("-i, --input <name=value>", "one of its inputs; may be repeated", addInput)
    .action(async (given: string, { input = [] }) => (await import("./run.ts")).runWorkflow(settings, given, input));

  program
    .command("trust")
    .description("let agents in this folder start a workflow that runs commands")
    .argument("<file or name>")
    .action((given: string) =>
      withRuntime(settings, async (runtime) => {
        const workflow = await runtime.load(sourceOf(given, settings));
        const name = quote(workflow.plan.name);
        if (!runsCommands(workflow.plan)) return print(`${name} runs no commands, so it needs no trust.`);
        printCommands(workflow);
        recordTrust(workflow, settings);
        print(`\nTrusted ${name} for ${settings.cwd}. If its commands change, trust it again.`);
      }),
    );
}

export function printCommands({ plan }: Workflow): void {
  print(`${quote(plan.name)} has the server run:`);
  for (const step of plan.steps) {
    const lines = commandsOf(step);
    if (lines.length > 0) print(`  ${step.id}\n${indent(lines.join("\n"), 4)}`);
  }
}

function addInput(pair: string, earlier: [string, string][] = []): [string, string][] {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as name=value.");
  return [...earlier, [pair.slice(0, equals), pair.slice(equals + 1)]];
}

function commandsOf({ task, verify, commit }: PlanStep): string[] {
  const block = task ? [`${task.type} ${JSON.stringify(task.inputs, null, 2)}`] : [];
  return [
    ...block,
    ...(verify?.commands ?? []).map((command) => `$ ${command}`),
    ...(commit ? ["a commit, with the repository's hooks"] : []),
  ];
}

async function validate(file: string, loading: Promise<Workflow>): Promise<Verdict> {
  try {
    const { plan, warnings, faults = [] } = await loading;
    return { file, valid: faults.length === 0, errors: faults, warnings, plan: faults.length === 0 ? plan : undefined };
  } catch (error) {
    return {
      file,
      valid: false,
      errors: error instanceof InvalidDocument ? error.problems : [{ message: messageOf(error) }],
      warnings: [],
    };
  }
}

/** `file:line:column:`, which editors and terminals turn into a link. */
function printVerdict({ file, errors, warnings, plan }: Verdict): void {
  const at = ({ line, column }: Partial<Located>): string => (line ? `${file}:${line}:${column}` : file);
  for (const error of errors) print(`${at(error)}: ${error.message}`);
  for (const warning of warnings) print(`${at(warning)}: warning: ${warning.message}`);
  if (plan)
    print(
      `${file}: ${quote(plan.name)} is valid, with ${plan.steps.length} ${plan.steps.length === 1 ? plan.kind.slice(0, -1) : plan.kind}.`,
    );
}
