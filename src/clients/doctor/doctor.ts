import { accessSync, constants, existsSync } from "node:fs";
import { quote } from "../../base/text.ts";
import { BLOCK_TYPES } from "../../blocks/registry.ts";
import { sandboxIn } from "../../checks/sandbox.ts";
import { diagnoseMemory } from "../../memory/diagnose.ts";
import { withStore } from "../../store/open.ts";
import { readTokenState, TOKEN_STATES } from "../../store/token-state.ts";
import { messageOf } from "../../support/errors.ts";
import { nearestExisting } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { Library } from "../../workflow/library.ts";
import { listWorkflows, trustOf } from "../../workflow/listing.ts";
import { findProjectFile, PROJECT_DEFAULTS, readProjectFile } from "../../workflow/project-file.ts";
import { projectOf } from "../../workflow/project-folders.ts";
import { cleanSetupFor } from "../../workflow/suite.ts";
import { SETUP_NAMES, type SetupName } from "../setup/names.ts";
import { SETUPS } from "../setup/setups.ts";
import { checkAgents, checkNotifications } from "./agent-checks.ts";
import { checkClient, toolsOf } from "./client-checks.ts";
import { examine, type Finding, type Note, noteOnSandbox, ok, problem, warning } from "./finding.ts";
import { checkPlugin } from "./plugin-checks.ts";

/** Checks the whole set-up. Without a `client`, each that is set up. */
export async function diagnose(settings: Settings, client?: SetupName): Promise<Finding[]> {
  const names = client ? [client] : SETUP_NAMES;
  const project = projectOf(settings.cwd, settings.home);
  const setUps = names.flatMap((name) => [
    { name, title: SETUPS[name].title, target: { settings } },
    ...(project && SETUPS[name].hooks
      ? [{ name, title: `${SETUPS[name].title}, in this project`, target: { settings, project } }]
      : []),
  ]);
  const ofClients: Finding[] = [];
  for (const { name, title, target } of setUps) ofClients.push(...(await examine(title, checkClient(name, target))));
  if (names.includes("claude"))
    ofClients.push(...(await examine("Claude Code's plugin", checkPlugin({ settings, project }))));
  if (ofClients.length === 0) {
    const advice = `Run \`stepgate init --client ${names.join("|")}\`.`;
    ofClients.push({
      subject: "Clients",
      ...problem(`Stepgate is registered neither for your account nor in this project. ${advice}`),
    });
  }
  const usesMemory = setUps.some(({ name, target }) => toolsOf(name, target).includes("memory"));
  return [
    ...ofClients,
    ...(await examine("Runs", checkStore(settings))),
    ...(await examine("Dashboard", checkAdminToken(settings))),
    ...(await examine("Workflows", checkWorkflows(settings))),
    ...(await examine("Clean checks", checkSandbox(settings))),
    ...(await examine("Agents", checkAgents(settings))),
    ...(await examine("Notifications", checkNotifications(settings))),
    ...(await examine("Memory", checkMemory(settings, usesMemory))),
  ].map((finding) => ({ ...finding, message: settings.secrets.maskText(finding.message) }));
}

async function* checkStore(settings: Settings): AsyncIterable<Note> {
  const place = settings.databaseUrl ? "PostgreSQL" : settings.runsDir;
  try {
    const { total, unreadable } = await withStore(settings, (store) => store.list({}, { limit: 1 }));
    // The hooks write to the folder whichever store holds the runs.
    accessSync(nearestExisting(settings.runsDir), constants.W_OK);
    yield ok(`${total} in ${place}.`);
    for (const { file, reason } of unreadable)
      yield warning(`Cannot read ${file} (${reason}). Move it out of ${place}.`);
  } catch (error) {
    const variable = settings.databaseUrl ? "WORKFLOWS_DATABASE_URL" : "WORKFLOWS_RUNS_DIR";
    yield problem(`${messageOf(error)}\nMend that, or point ${variable} elsewhere.`);
  }
}

/** `checkWorkflows` reports a project file that does not load. */
async function* checkSandbox(settings: Settings): AsyncIterable<Note> {
  const { sandbox } = await cleanSetupFor(settings.cwd, settings).catch(() => PROJECT_DEFAULTS);
  yield noteOnSandbox(await sandboxIn(sandbox, settings));
}

async function* checkAdminToken(settings: Settings): AsyncIterable<Note> {
  const state = await readTokenState(settings);
  const note = { none: ok, unstored: problem, stored: ok, same: ok, different: warning }[state];
  yield note(TOKEN_STATES[state]);
}

async function* checkWorkflows(settings: Settings): AsyncIterable<Note> {
  const { listed, broken } = await listWorkflows(new Library(settings, BLOCK_TYPES), settings);
  const own = listed.filter(({ workflow }) => workflow.shelf !== "shipped");
  yield ok(`${own.length} of your own and ${listed.length - own.length} shipped.`);
  for (const folder of settings.templatePaths.filter((path) => !existsSync(path)))
    yield warning(`There is no folder ${folder}. Make it, or take it out of WORKFLOWS_TEMPLATE_PATHS.`);
  for (const { file, reason } of broken) yield problem(`${file} does not load. Mend it:\n${reason}`);
  const file = findProjectFile(settings);
  const fault = file && (await readProjectFile(file).then(() => undefined, messageOf));
  if (fault) return yield problem(`${file} does not load. Mend it:\n${fault}`);
  for (const each of own) {
    const name = quote(each.workflow.plan.name);
    if (each.problem) yield warning(each.problem);
    else if (trustOf(each) === "untrusted")
      yield warning(`${name} runs commands, so agents cannot start it here until you run \`stepgate trust ${name}\`.`);
  }
}

async function* checkMemory(settings: Settings, isUsed: boolean): AsyncIterable<Note> {
  const fault = await diagnoseMemory(settings);
  if (!fault) yield ok(isUsed ? "Ready." : "Ready, though no client has its tools.");
  else yield isUsed ? problem(fault) : warning(`No client has its tools, and they would not work: ${fault}`);
}
