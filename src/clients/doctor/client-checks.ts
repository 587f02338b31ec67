import { asText, type JsonObject } from "../../base/json.ts";
import { readSettings, resolvePath, type Settings } from "../../support/settings.ts";
import { changesFile } from "../setup/edit.ts";
import { setCommand, wordsOfHook } from "../setup/hook-command.ts";
import { ourHooksIn } from "../setup/hooks.ts";
import { type Copy, lastingPathOf, thisCopy, whyMissing } from "../setup/installation.ts";
import { localWordsOf, serverWords, wordsOf } from "../setup/launch.ts";
import type { SetupName } from "../setup/names.ts";
import { SERVER_ENTRY } from "../setup/server-entry.ts";
import type { ClientSetup, Target } from "../setup/setup.ts";
import { requestFor, SETUPS } from "../setup/setups.ts";
import { mapAt } from "../setup/values.ts";
import { type Note, ok, problem, warning } from "./finding.ts";
import { probeHook, probeServer } from "./probe.ts";

/** Finds nothing if these settings do not have the server. */
export async function* checkClient(name: SetupName, target: Target): AsyncIterable<Note> {
  const [client, { project, settings: given }] = [SETUPS[name], target];
  const entry = client.registration(target);
  if (!entry) return;
  if (entry.url) return yield warning("It reaches Stepgate at a URL, which is not checked from here.");
  const mend = `Run \`stepgate init --client ${name}${project ? " --project" : ""}\`.`;
  const settings = { ...given, cwd: folderIn(entry, given) };
  const request = requestFor(client, { settings, project });
  // The files are compared with what the registered copy would write, which may not be this one.
  if (!project) request.installation = request.previous ?? request.installation;
  const env = environmentOf(client, entry, request);

  // Anybody may have written a repository's settings, so doctor runs what init would write there, and not what they hold.
  const words = project ? serverWords(request.installation) : wordsOf(entry);
  const missing = project && whyMissing(project, settings.env);
  const { tools, fault } = missing ? { fault: missing, tools: 0 } : await probeServer(words, { cwd: given.cwd, env });
  if (fault) yield problem(`The server does not start: ${fault}${missing ? "" : `\n${mend}`}`);
  else yield ok(`The server starts, with ${tools} tools.`);
  if (entry.enabled === false) yield problem("The server is switched off. Take enabled = false out of its entry.");
  if (!fault && typeof request.installation === "object") yield* checkCopy(request.installation, settings, mend);

  const stale = client.edits(request).filter(changesFile);
  for (const { file, holds } of stale) {
    if (holds !== SERVER_ENTRY) yield problem(`In ${file}, ${holds} are missing or out of date. ${mend}`);
    else if (!fault) yield warning(`In ${file}, the server's entry is not as init would write it. ${mend}`);
  }

  const { hooks } = client;
  const { hook } = (hooks && ourHooksIn(hooks.fileOf(target), request).find(({ event }) => event === "Stop")) ?? {};
  if (hooks && hook && stale.length === 0 && !fault) {
    const tried = project ? {} : hook;
    setCommand(tried, request, hooks.windowsForm);
    const failure = probeHook(tried, settings);
    yield failure
      ? problem(`The hook fails: ${failure}\n${mend}`)
      : ok("The hooks and rules are in place, and the hook runs.");
  }
  for (const obstacle of hooks?.obstacles(request) ?? []) yield warning(obstacle);
  const ofHooks = hook && withAssignments(settings.env, wordsOfHook(hook));
  yield* checkPlaceOfRuns(withAssignments(env, localWordsOf(entry)), ofHooks, settings);
}

/** Nothing, if the client's settings cannot be read: `checkClient` reports that. */
export function toolsOf(name: SetupName, target: Target): string[] {
  try {
    const entry = SETUPS[name].registration(target);
    return entry && !entry.url
      ? readSettings(environmentOf(SETUPS[name], entry, target), target.settings.cwd).tools
      : [];
  } catch {
    return [];
  }
}

function* checkCopy({ node, dist }: Copy, { env }: Settings, mend: string): Iterable<Note> {
  if (dist !== thisCopy(env).dist)
    yield warning(`It uses another copy of Stepgate, in ${dist}. To use this one: ${mend}`);
  if (/\d+\.\d+\.\d+/.test(node) && lastingPathOf(node, env) !== node)
    yield warning(`It names Node as ${node}, which an upgrade may remove. ${mend}`);
}

function* checkPlaceOfRuns(
  ofServer: NodeJS.ProcessEnv,
  ofHooks: NodeJS.ProcessEnv | undefined,
  { env, cwd }: Settings,
): Iterable<Note> {
  const placeIn = (variables: NodeJS.ProcessEnv): string => {
    const { runsDir, databaseUrl } = readSettings(variables, cwd);
    return `${runsDir}\n${databaseUrl}`;
  };
  const agree =
    "Give WORKFLOWS_RUNS_DIR and WORKFLOWS_DATABASE_URL the same values in your shell's profile as the server has.";
  if (ofHooks && placeIn(ofHooks) !== placeIn(ofServer))
    yield problem(`The server keeps runs where the hooks that hold an agent do not look. ${agree}`);
  else if (placeIn(env) !== placeIn(ofServer))
    yield warning(`The server keeps runs where this command does not look. ${agree}`);
}

/** Adds the variables that a command line sets, as in `env A=1 node …`. */
function withAssignments(env: NodeJS.ProcessEnv, words: string[]): NodeJS.ProcessEnv {
  const expand = (text: string): string => text.replace(/\$\{?(\w+)\}?/g, (_, name) => env[name] ?? "");
  const pairs = words.map((word) => /^(?:\$env:)?(\w+)=(.*)$/s.exec(word)).filter((pair) => pair !== null);
  return { ...env, ...Object.fromEntries(pairs.map(([, name, value = ""]) => [name, expand(value)])) };
}

function folderIn(entry: JsonObject, settings: Settings): string {
  const words = wordsOf(entry).flatMap((word) => (word.startsWith("--cwd=") ? word.split(/=(.*)/s, 2) : word));
  return resolvePath((words.includes("--cwd") && words[words.indexOf("--cwd") + 1]) || ".", settings);
}

/** Of a project's entry only our own settings count, since a variable such as NODE_OPTIONS can run code. */
function environmentOf(client: ClientSetup, entry: JsonObject, { settings, project }: Target): NodeJS.ProcessEnv {
  const own = Object.entries(mapAt(entry, ["env"]) ?? {}).filter(
    ([name]) => !project || /^(WORKFLOWS|MEMORY)_/.test(name),
  );
  return {
    ...client.inherited(entry, settings),
    ...Object.fromEntries(own.map(([name, value]) => [name, asText(value)])),
  };
}
