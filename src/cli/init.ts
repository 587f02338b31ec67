// `stepgate init`.
import { structuredPatch } from "diff";
import { changesFile, type Edit, parseSettings } from "../clients/setup/edit.ts";
import { whyMissing } from "../clients/setup/installation.ts";
import type { SetupName } from "../clients/setup/names.ts";
import { planNotes } from "../clients/setup/notes.ts";
import type { ClientSetup, Target } from "../clients/setup/setup.ts";
import { requestFor, SETUPS } from "../clients/setup/setups.ts";
import { applyEdits } from "../clients/setup/write.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings, ToolSetName } from "../support/settings.ts";
import { isHome, projectOf } from "../workflow/project-folders.ts";
import { addProjectFile, addStarter } from "./starter.ts";
import { indent, print } from "./terminal.ts";

interface Options {
  /** Without one, each that has settings in a project. */
  client?: SetupName;
  project?: boolean;
  tools?: ToolSetName[];
  dryRun?: boolean;
  remove?: boolean;
}

export async function init(options: Options, settings: Settings): Promise<void> {
  const { tools, dryRun, remove = false } = options;
  const clients = options.client ? [SETUPS[options.client]] : Object.values(SETUPS).filter(({ hooks }) => hooks);
  const target = options.project ? projectTarget(clients, settings) : { settings };
  const plans = clients.map((client) => ({
    client,
    // The server's entry is written last. After a crash it still names the old copy, so that copy's hooks are recognised.
    edits: client
      .edits({ ...requestFor(client, target), remove, tools })
      .filter(changesFile)
      .reverse(),
  }));
  const edits = plans
    .flatMap((plan) => plan.edits)
    .map((edit): Edit => (target.project ? { ...edit, privacy: "shared" } : edit));
  if (!dryRun) await applyEdits([planNotes(edits, remove, settings), ...edits].filter(changesFile));

  for (const { client } of plans.filter((plan) => plan.edits.length === 0))
    print(`${client.title} ${remove ? "has nothing of Stepgate's" : "is set up already"}.`);
  for (const edit of edits) {
    const what = `${edit.holds} ${remove ? "from" : "to"} ${edit.file}`;
    if (dryRun) print(`Would ${remove ? "remove" : "write"} ${what}:\n${indent(changedLines(edit), 2)}`);
    else print(`${remove ? "Removed" : "Wrote"} ${what}`);
  }
  if (remove) return print("Your workflows and runs are left as they are.");

  if (isHome(settings.cwd, settings.home)) print("Run it again in a project, to get a starter workflow there.");
  else {
    await addProjectFile(settings, dryRun);
    // A teammate's `stepgate trust --all`, run at the top, would not find a starter further down.
    await addStarter({ ...settings, cwd: target.project ?? settings.cwd }, dryRun);
  }
  if (edits.length > 0 && !dryRun) {
    const advice = plans.flatMap((plan) => (plan.edits.length > 0 ? plan.client.afterwards(target) : []));
    if (target.project)
      advice.unshift("Commit these files. A teammate then installs Stepgate, and runs `stepgate trust --all`.");
    print(`\n${advice.join("\n")}\n\`stepgate doctor\` checks the set-up.`);
  }
  const missing = target.project && whyMissing(target.project, settings.env);
  if (missing) console.error(`Warning: the clients cannot start the server yet. ${missing}`);
}

function projectTarget(clients: ClientSetup[], settings: Settings): Target {
  const [project, unfit] = [projectOf(settings.cwd, settings.home), clients.find(({ hooks }) => !hooks)];
  if (unfit) throw new CommandFailed(`${unfit.title} reads no settings from a project. Leave out --project.`);
  if (!project) throw new CommandFailed("This is your home folder. Run `stepgate init --project` in a project.");
  return { settings, project };
}

/** No neighbouring line is shown, and JSON is first put one value to a line, so that other servers' keys stay unseen. */
function changedLines({ file, before = "", after = "" }: Edit): string {
  const laidOut = (text: string): string =>
    file.endsWith(".json") && text ? JSON.stringify(parseSettings(text), null, 2).replace(/,$/gm, "") : text;
  const { hunks } = structuredPatch("", "", laidOut(before), laidOut(after), "", "", { context: 0 });
  const lines = hunks.flatMap((hunk) => hunk.lines).filter((line) => !line.startsWith("\\"));
  return lines.map((line) => line.replace(/(_TOKEN"? ?[:=] ?)"(?:\\.|[^"])*"/g, '$1"***"')).join("\n");
}
