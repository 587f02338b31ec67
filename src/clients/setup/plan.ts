// What setting clients up, or undoing that, would change.
import { structuredPatch } from "diff";
import { CommandFailed } from "../../support/errors.ts";
import type { Settings, ToolSetName } from "../../support/settings.ts";
import { changesFile, type Edit, parseSettings } from "./edit.ts";
import type { SetupName } from "./names.ts";
import { planNotes } from "./notes.ts";
import type { ClientSetup, Target } from "./setup.ts";
import { requestFor, SETUPS } from "./setups.ts";
import { applyEdits } from "./write.ts";

export interface Choices {
  /** Without one, each that has settings in a project. */
  client?: SetupName;
  project?: boolean;
  tools?: ToolSetName[];
  remove?: boolean;
}

interface SetupPlan {
  target: Target;
  remove: boolean;
  /** In the order in which they are made. */
  edits: Edit[];
  changed: ClientSetup[];
  unchanged: ClientSetup[];
}

/** `folder` is the top of the project that the user is in, if they are in one. */
export function planSetup(
  { client, project, tools, remove = false }: Choices,
  settings: Settings,
  folder?: string,
): SetupPlan {
  const clients = client ? [SETUPS[client]] : Object.values(SETUPS).filter(({ hooks }) => hooks);
  const target = project ? projectTarget(clients, settings, folder) : { settings };
  const plan: SetupPlan = { target, remove, edits: [], changed: [], unchanged: [] };
  for (const setup of clients) {
    const edits = setup.edits({ ...requestFor(setup, target), remove, tools }).filter(changesFile);
    // The server's entry is written last. After a crash it still names the old copy, so that copy's hooks are recognised.
    plan.edits.push(...edits.reverse().map((edit): Edit => (project ? { ...edit, privacy: "shared" } : edit)));
    (edits.length > 0 ? plan.changed : plan.unchanged).push(setup);
  }
  return plan;
}

export function applyPlan({ target, remove, edits }: SetupPlan): Promise<void> {
  return applyEdits([planNotes(edits, remove, target.settings), ...edits].filter(changesFile));
}

/** No neighbouring line is shown, and JSON is first put one value to a line, so that other servers' keys stay unseen. */
export function changedLines({ file, before = "", after = "" }: Edit): string {
  const laidOut = (text: string): string =>
    file.endsWith(".json") && text ? JSON.stringify(parseSettings(text), null, 2).replace(/,$/gm, "") : text;
  const { hunks } = structuredPatch("", "", laidOut(before), laidOut(after), "", "", { context: 0 });
  const lines = hunks.flatMap((hunk) => hunk.lines).filter((line) => !line.startsWith("\\"));
  return lines.map((line) => line.replace(/(_TOKEN"? ?[:=] ?)"(?:\\.|[^"])*"/g, '$1"***"')).join("\n");
}

function projectTarget(clients: ClientSetup[], settings: Settings, project: string | undefined): Target {
  const unfit = clients.find(({ hooks }) => !hooks);
  if (unfit) throw new CommandFailed(`${unfit.title} reads no settings from a project. Leave out --project.`);
  if (!project) throw new CommandFailed("This is your home folder. Run `stepgate init --project` in a project.");
  return { settings, project };
}
