// `stepgate init` gives a project its first files, and asks whether to trust the starter.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { planEdit } from "../clients/setup/edit.ts";
import { applyEdits } from "../clients/setup/write.ts";
import type { Settings } from "../support/settings.ts";
import { bindToProject, hasTests } from "../workflow/binding.ts";
import { ordinaryProject } from "../workflow/givers.ts";
import { findProjectFile, PROJECT_FILE } from "../workflow/project-file.ts";
import { foldersUp } from "../workflow/project-folders.ts";
import { projectFileFor, starterFor } from "../workflow/starter.ts";
import { isTrusted, recordTrust } from "../workflow/trust.ts";
import { printGrant } from "./grant.ts";
import { print } from "./terminal.ts";
import { withRuntime } from "./with-runtime.ts";

export async function addProjectFile(settings: Settings, dryRun = false): Promise<void> {
  const { cwd, home } = settings;
  if (findProjectFile(settings)) return;
  const project = ordinaryProject(foldersUp(cwd, home), home);
  if (!project?.commands.test || project.lacksTests)
    return print(
      `No test command could be guessed. Write yours in ${PROJECT_FILE}, like commands: { test: make test }`,
    );
  const file = join(project.folder, PROJECT_FILE);
  if (!dryRun) await create(file, projectFileFor(project));
  print(`${dryRun ? "Would write" : "Wrote"} the project's commands and files to ${file}`);
}

export async function addStarter(settings: Settings, dryRun = false): Promise<void> {
  const starterIn = (folder: string): string => join(folder, ".workflows", "starter.yaml");
  if (foldersUp(settings.cwd, settings.home).map(starterIn).some(existsSync)) return;
  const path = starterIn(settings.cwd);
  if (dryRun) return print(`Would write a starter workflow to ${path}`);
  await withRuntime(settings, async (runtime) => {
    await create(path, starterFor(await hasTests(settings)));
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

function create(file: string, text: string): Promise<void> {
  return applyEdits([{ ...planEdit(file, "a new file", (present) => present ?? text), privacy: "shared" }]);
}
