// The commands with which a person looks at runs and acts on them.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Cancel, Rewind, Ruling } from "../engine/commands.ts";
import type { Instant } from "../engine/run.ts";
import type { RestoreRequest } from "../runtime/code/restoring.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { act } from "./acting.ts";
import { printRestoration } from "./changes.ts";
import { print, printJson } from "./terminal.ts";
import { wholeNumber } from "./whole-numbers.ts";
import { personAtTerminal, refused, withRuntime } from "./with-runtime.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const VERDICTS: Record<Ruling["type"], string> = {
  approve: "accept the output of a step that waits for approval",
  reject: "send a waiting step back to the agent, with a comment",
  waive: "count an active or failed step as done, giving the reason as a comment",
};

export function addRunCommands(program: Command, settings: Settings): void {
  const by = personAtTerminal(settings);
  const send = (id: string, command: Rewind | Cancel | Ruling): Promise<void> =>
    act(settings, id, (runtime) => runtime.send(id, command));
  const restore = (id: string, request: Pick<RestoreRequest, "rewind" | "checkpoint">): Promise<void> =>
    act(settings, id, async (runtime) =>
      (await runtime.code()).restore(id, { ...request, by, onBegun: printRestoration }),
    );

  program
    .command("runs")
    .description("list this repository's runs, latest change first, with what each needs")
    .argument("[query]", "part of an id, workflow, title or folder")
    .option("--all", "also those of every other folder")
    .option("--incomplete", "leave out completed and cancelled runs")
    .option("--limit <count>", "how many to show", wholeNumber, 50)
    .option("--json", "print JSON")
    .action((query: string | undefined, options) =>
      withRuntime(settings, async (runtime) => (await import("./runs.ts")).listRuns(runtime, query, options)),
    );

  program
    .command("show")
    .description("show a run's steps and outputs")
    .argument("<run>")
    .option("--json", "print JSON, with every output whole")
    .addOption(new Option("--markdown", "print a report in Markdown").conflicts("json"))
    .action((id: string, options) =>
      withRuntime(settings, async (runtime) => (await import("./show.ts")).showRun(runtime, id, options)),
    );

  program
    .command("stats")
    .description("say how each step has fared: how often it passed, what failed, and how long it took")
    .argument("[workflow]", "its name; by default, all")
    .option("--since <age>", "such as 30d, 12h or 2w", ago)
    .option("--json", "print JSON")
    .action((workflow: string | undefined, options) =>
      withRuntime(settings, async (runtime) =>
        (await import("./stats.ts")).printStats(runtime, { ...options, workflow }),
      ),
    );

  for (const [type, description] of Object.entries(VERDICTS)) {
    program
      .command(type)
      .description(description)
      .argument("<run>")
      .argument("<step>")
      .option("--comment <text>", "what the agent and the history are told")
      .option("--ticket <number>", "act only if the step still has this ticket", wholeNumber)
      .option("--tree <id>", "act only if the files are still this tree", treeId)
      .action((id: string, step: string, { comment, ticket, tree }) =>
        send(id, { type: type as Ruling["type"], by, step, comment, ticket, tree }),
      );
  }

  program
    .command("rewind")
    .description("restart a run from a step or group")
    .argument("<run>")
    .argument("<step>")
    .option("--reason <text>", "what the agent is told")
    .option("--files", "also put the files back as they were when it started")
    .option("--accept", "let the run be proved with edits that a gate has not passed, as to protected files")
    .action((id: string, to: string, { reason, files, accept }) => {
      const rewind = { type: "rewind", by, to, reason, acceptsEdits: accept } as const;
      return files ? restore(id, { rewind }) : send(id, rewind);
    });

  program
    .command("restore")
    .description("put the files back as one of a run's checkpoints has them, as when undoing rewind --files")
    .argument("<run>")
    .argument("<checkpoint>", "its number", wholeNumber)
    .action((id: string, checkpoint: number) => restore(id, { checkpoint }));

  program
    .command("cancel")
    .description("end a run unfinished")
    .argument("<run>")
    .option("--reason <text>", "what the history keeps")
    .action((id: string, { reason }) => send(id, { type: "cancel", by, reason }));

  program
    .command("delete")
    .description("delete runs with their histories and children")
    .argument("<run...>")
    .action((ids: string[]) =>
      withRuntime(settings, async ({ housekeeping }) => {
        const faults: string[] = [];
        for (const id of ids) {
          const refusal = await housekeeping.delete(id);
          if (refusal) faults.push(refused(refusal).message);
          else print(`Deleted ${id}.`);
        }
        if (faults.length > 0) throw new CommandFailed(faults.join("\n"));
      }),
    );

  program
    .command("prune")
    .description("delete old runs that have ended, and what crashes left behind")
    .requiredOption("--older-than <age>", "such as 30d, 12h or 2w", ago)
    .option("--dry-run", "only say what would be deleted")
    .option("--json", "print JSON")
    .action(({ olderThan, dryRun = false, json }) =>
      withRuntime(settings, async ({ housekeeping }) => {
        const { runs, leftovers } = await housekeeping.prune(olderThan, dryRun);
        if (json) return printJson({ dry_run: dryRun, runs: runs.map(({ run_id }) => run_id), leftovers });
        for (const line of [...runs.map((run) => `${run.run_id}  ${run.status}  ${run.workflow}`), ...leftovers])
          print(line);
        print(
          `${dryRun ? "Would delete" : "Deleted"} ${runs.length} ended run(s) and ${leftovers.length} leftover file(s).`,
        );
      }),
    );
}

function treeId(text: string): string {
  if (!/^[0-9a-f]{7,64}$/.test(text)) throw new InvalidArgumentError("Give the id that `stepgate show` printed.");
  return text;
}

function ago(text: string): Instant {
  const [, amount, unit = ""] =
    /^(\d+(?:\.\d+)?) *(s|m|h|d|w)(?:ec|econd|in|inute|our|ay|eek)?s?$/i.exec(text.trim()) ?? [];
  const size = /^\d+ *ms$/i.test(text) ? undefined : UNIT_MS[unit.toLowerCase()];
  if (!size) throw new InvalidArgumentError("Give a number and a unit (s, m, h, d or w), such as 30d.");
  return new Date(Math.max(0, Date.now() - Number(amount) * size)).toISOString();
}
