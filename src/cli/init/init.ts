import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { structuredPatch } from "diff";
import type { Settings, ToolSetName } from "../../support/settings.ts";
import { bindToProject, hasTests, ordinaryProject } from "../../workflow/binding.ts";
import { findProjectFile, PROJECT_FILE } from "../../workflow/project-file.ts";
import { foldersUp, isHome } from "../../workflow/project-folders.ts";
import { isTrusted, recordTrust } from "../../workflow/trust.ts";
import { indent, print } from "../terminal.ts";
import { printGrant } from "../trust.ts";
import { withRuntime } from "../with-runtime.ts";
import { installationOf, thisInstallation } from "./client.ts";
import type { ClientName } from "./client-names.ts";
import { CLIENTS } from "./clients.ts";
import { applyEdit, changesFile, type Edit } from "./edit.ts";
import { projectFileFor, starterFor } from "./starter.ts";

interface Options {
  client: ClientName;
  tools?: ToolSetName[];
  dryRun?: boolean;
  remove?: boolean;
}

export async function init(
  { client: name, tools, dryRun, remove = false }: Options,
  settings: Settings,
): Promise<void> {
  const client = CLIENTS[name];
  const previous = installationOf(client.registration(settings));
  const edits = client
    .edits({ remove, tools, installation: thisInstallation(), previous }, settings)
    .filter(changesFile);
  if (edits.length === 0) print(`${client.title} ${remove ? "has nothing of Stepgate's" : "is set up already"}.`);

  // The server goes last, because its entry is how a second try would recognise the rest.
  for (const edit of edits.toReversed()) {
    const what = `${edit.holds} ${remove ? "from" : "to"} ${edit.file}`;
    if (dryRun) print(`Would ${remove ? "remove" : "write"} ${what}:\n${indent(changedLines(edit), 2)}`);
    else {
      applyEdit(edit);
      print(`${remove ? "Removed" : "Wrote"} ${what}`);
    }
  }
  if (remove) return print("Your workflows and runs are left as they are.");

  if (isHome(settings.cwd, settings.home)) print("Run it again in a project, to get a starter workflow there.");
  else {
    addProjectFile(settings, dryRun);
    await addStarter(settings, dryRun);
  }
  if (edits.length > 0 && !dryRun) print(`\n${client.afterwards}\n\`stepgate doctor\` checks the set-up.`);
}

/** Without the lines around them, which may hold other servers' keys. */
function changedLines({ before = "", after = "" }: Edit): string {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 0 });
  return hunks
    .flatMap(({ lines }) => lines.filter((line) => !line.startsWith("\\")))
    .join("\n")
    .replace(/(_TOKEN": ?)"(?:\\.|[^"])*"/g, '$1"***"');
}

function addProjectFile(settings: Settings, dryRun = false): void {
  const { cwd, home } = settings;
  const project = findProjectFile(settings) ? undefined : ordinaryProject(foldersUp(cwd, home), home);
  if (!project || project.lacksTests) return;
  const file = join(project.folder, PROJECT_FILE);
  if (!dryRun) writeFileSync(file, projectFileFor(project), { flag: "wx" });
  print(`${dryRun ? "Would write" : "Wrote"} the project's commands and files to ${file}`);
}

async function addStarter(settings: Settings, dryRun = false): Promise<void> {
  const starterIn = (folder: string): string => join(folder, ".workflows", "starter.yaml");
  if (foldersUp(settings.cwd, settings.home).map(starterIn).some(existsSync)) return;
  const path = starterIn(settings.cwd);
  if (dryRun) return print(`Would write a starter workflow to ${path}`);
  await withRuntime(settings, async (runtime) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, starterFor(await hasTests(settings)), { flag: "wx" });
    print(`Wrote a starter workflow to ${path}`);

    const workflow = await bindToProject(await runtime.load({ path }), settings);
    if (isTrusted(workflow, settings)) return;
    printGrant(workflow);
    if (await agrees("Let agents in this project start it?")) recordTrust(workflow, settings);
    else print("Agents cannot start it until you run `stepgate trust starter`.");
  });
}

/** Only a person at a terminal can agree. */
async function agrees(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
