// Whether agents could be started and a person told. It only looks: it starts no agent, and sends no notification.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { outerCommandsIn, textsOf } from "../../base/shell-commands.ts";
import { listNames, quote } from "../../base/text.ts";
import type { Profile } from "../../engine/agents.ts";
import { againstServers } from "../../runtime/agents/gateway.ts";
import { ownScriptsOf } from "../../runtime/agents/scripts.ts";
import type { Settings } from "../../support/settings.ts";
import { withClients } from "../../workflow/profiles.ts";
import { findProjectFile, PROJECT_FILE, readProjectFile } from "../../workflow/project-file.ts";
import { programOf } from "../start/clients.ts";
import { type Note, ok, problem, warning } from "./finding.ts";

/** The shell would change a word that has one of these. */
const EXPANDED = /[$`%~*?[{!]/;
const SHELLS_OWN = /^(\.|:|case|cd|command|echo|eval|exec|export|for|if|printf|read|set|source|test|type|while)$/;

export async function* checkAgents(settings: Settings): AsyncIterable<Note> {
  const file = findProjectFile(settings);
  const project = file ? await readProjectFile(file).catch(() => undefined) : undefined;
  if (file && !project) return yield warning(`The profiles cannot be checked until ${file} loads.`);
  const folder = file ? dirname(file) : settings.cwd;
  const ready: string[] = [];
  for (const [name, profile] of Object.entries(project?.agents ?? withClients({}))) {
    const missing = againstProgram({ ...profile, folder }, settings);
    const unserved = await againstServers(profile, settings);
    if (missing && project?.ownAgents?.includes(name)) yield problem(`${quote(name)} cannot start. ${missing}`);
    if (unserved) yield problem(`${quote(name)} cannot start. ${unserved}`);
    if (!missing && !unserved) ready.push(name);
  }
  yield ok(ready.length > 0 ? `${listNames(ready)} can be started. No sign-in was tried.` : "None can be started.");
}

export async function* checkNotifications(settings: Settings): AsyncIterable<Note> {
  const { url, command } = settings.notify;
  if (!url && !command)
    yield ok("None are sent. WORKFLOWS_NOTIFY_URL or WORKFLOWS_NOTIFY_COMMAND would have them sent.");
  // The rest of a webhook's address is its password. One that is not well-formed has stopped the command by now.
  if (url) yield ok(`They are posted to ${new URL(url).origin}. None was sent.`);
  if (!command) return;
  const program = outerCommandsIn(command)
    .flatMap(textsOf)
    .find((word) => !/^\w+=/.test(word));
  if (!program || EXPANDED.test(program) || SHELLS_OWN.test(program))
    yield ok("They go to WORKFLOWS_NOTIFY_COMMAND, a shell line that was not tried.");
  else if (canRun(program, settings.cwd, settings)) yield ok(`They go to ${quote(program)}. None was sent.`);
  else yield problem(`WORKFLOWS_NOTIFY_COMMAND cannot run. ${notFound(program)}`);
}

function againstProgram(profile: Profile & { folder: string }, settings: Settings): string | undefined {
  const program = programOf(profile);
  if (!canRun(program, profile.folder, settings)) return notFound(program);
  const script = ownScriptsOf(profile).find((path) => path !== undefined && !existsSync(path));
  return script && `There is no ${script}. Write it, or mend the command in ${PROJECT_FILE}.`;
}

function notFound(program: string): string {
  return isPath(program)
    ? `${quote(program)} is missing, or is not executable. Mend the file or its name.`
    : `${quote(program)} is not on PATH. Install it, or give its whole path.`;
}

function isPath(program: string): boolean {
  return /[\\/]/.test(program);
}

function canRun(program: string, folder: string, { env }: Settings): boolean {
  const places = isPath(program) ? [""] : (env.PATH ?? env.Path ?? "").split(delimiter);
  const endings = process.platform === "win32" ? ["", ...(env.PATHEXT ?? ".EXE;.CMD;.BAT;.COM").split(";")] : [""];
  return places.some((place) => endings.some((ending) => isExecutable(resolve(folder, place, program + ending))));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
