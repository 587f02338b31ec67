import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { commonFolderOf } from "../../git/repository.ts";
import { resolvePath } from "../../support/settings.ts";
import { planEdit, readWith } from "../setup/edit.ts";
import { mergeHooks, ourHooksIn } from "../setup/hooks.ts";
import type { Installation } from "../setup/installation.ts";
import { planJsonEdit } from "../setup/json-file.ts";
import { cliOf, forShell } from "../setup/launch.ts";
import { filtered, ourVariables, register, SERVER_ENTRY } from "../setup/server-entry.ts";
import { type ClientSetup, NO_HOOK_RUNS, type Request, SERVER_NAME, type Target } from "../setup/setup.ts";
import { inList, mapAt, merged, valueAt } from "../setup/values.ts";
import { FOR_A_PERSON, PERSON_COMMANDS } from "../whose-commands.ts";
import { editToml, parseToml } from "./toml.ts";

const ENTRY = ["mcp_servers", SERVER_NAME];
/** Codex gives up on a call after five minutes, and a check may take ten. */
const CALL_SECONDS = 900;
const WINDOWS_FORM = "PowerShell";
const TRUST_HOOKS = "Start Codex and trust Stepgate's hooks under /hooks: until then it skips them silently.";
const TRUST_PROJECT = "Codex reads a project's settings only once you have told it to trust the project.";

export const codexSetup: ClientSetup = {
  title: "Codex",
  afterwards: ({ project }) => (project ? `${TRUST_PROJECT}\n${TRUST_HOOKS}` : TRUST_HOOKS),
  hooks: { fileOf: hooksFileOf, windowsForm: WINDOWS_FORM, obstacles: codexObstacles },
  registration: (target) => mapAt(configOf(target), ENTRY),
  inherited: (entry, { env }) => filtered(env, [entry.env_vars ?? []].flat()),

  edits(request) {
    const adapt = (entry: JsonObject): void => {
      // Otherwise Codex begins without the tools whenever the server takes over a second to start.
      entry.required ??= true;
      entry.tool_timeout_sec ??= CALL_SECONDS;
      inList(entry, "env_vars", (names) => merged(names, ourVariables(request.settings)));
    };
    return [
      planEdit(fileOf(request, "config.toml"), SERVER_ENTRY, (text) => {
        const edited = editToml(text ?? "", ENTRY, (document) => register(document, "mcp_servers", request, adapt));
        if (edited === (text ?? "")) return text;
        return edited === "" && request.project ? undefined : edited;
      }),
      planJsonEdit(hooksFileOf(request), "the hooks", request, (document) =>
        mergeHooks(document, request, WINDOWS_FORM),
      ),
      planEdit(fileOf(request, "rules", "stepgate.rules"), "the command rules", (text) => {
        if (request.remove) return undefined;
        const rules = rulesFor(request.installation);
        // Git may have checked it out with other line ends.
        return text?.replaceAll("\r\n", "\n") === rules ? text : rules;
      }),
    ];
  },
};

export function requirementsFileOn(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): string {
  if (platform !== "win32") return "/etc/codex/requirements.toml";
  return `${env.ProgramData ?? "C:\\ProgramData"}\\OpenAI\\Codex\\requirements.toml`;
}

export function codexObstacles(
  request: Request,
  managed: string = requirementsFileOn(process.platform, request.settings.env),
): string[] {
  const { settings, project } = request;
  const [account, required] = [configOf({ settings }), readWith(managed, parseToml)];
  const isOff = (config: JsonObject): boolean => valueAt(config, ["features", "hooks"]) === false;
  if (required.allow_managed_hooks_only === true || isOff(required))
    return [`${NO_HOOK_RUNS} Ask your administrator about the hooks in ${managed}.`];
  const disabling = [request, { settings }].find((target) => isOff(configOf(target)));
  if (disabling) return [`${NO_HOOK_RUNS} Take hooks = false out of ${fileOf(disabling, "config.toml")}.`];

  // A worktree is trusted with its repository.
  const folders = project ? [project, dirname(commonFolderOf(project) ?? join(project, ".git"))] : [];
  const isTrusted = (folder: string): boolean => valueAt(account, ["projects", folder, "trust_level"]) === "trusted";
  if (project && !folders.some(isTrusted)) return [`${TRUST_PROJECT} Start Codex in ${project}, and say yes.`];

  const states = hookStates(account, request);
  if (states.some((state) => state?.enabled === false))
    return ["One of Stepgate's hooks is switched off. Switch it on under /hooks."];
  return states.every((state) => state?.trusted_hash) ? [] : [TRUST_HOOKS];
}

/** Codex keeps a hash for each hook that it trusts, under the hook's file, event and place. */
function hookStates(config: JsonObject, request: Request): (JsonObject | undefined)[] {
  const file = hooksFileOf(request);
  return ourHooksIn(file, request).map(({ event, place }) => {
    const ending = [event.replace(/\B[A-Z]/g, "_$&").toLowerCase(), ...place].join(":");
    const paths = [file, join(realpathSync(dirname(file)), "hooks.json")];
    return paths.map((path) => mapAt(config, ["hooks", "state", `${path}:${ending}`])).find(Boolean);
  });
}

function fileOf({ settings, project }: Target, ...parts: string[]): string {
  return join(
    project ? join(project, ".codex") : resolvePath(settings.env.CODEX_HOME || "~/.codex", settings),
    ...parts,
  );
}

function hooksFileOf(target: Target): string {
  return fileOf(target, "hooks.json");
}

function configOf(target: Target): JsonObject {
  return readWith(fileOf(target, "config.toml"), parseToml);
}

/** A rule matches the first words of a command, and a list in a word's place means any of them. */
function rulesFor(installation: Installation): string {
  const starts: (string | string[])[][] = [["stepgate"], ["npx", "stepgate"]];
  if (typeof installation === "object")
    starts.push([cliOf(installation)], [["node", forShell(installation.node)], cliOf(installation)]);
  const endings = [
    [PERSON_COMMANDS.filter((words) => words.length === 1).flat()],
    ...PERSON_COMMANDS.filter((words) => words.length > 1),
  ];
  const patterns = starts.flatMap((start) => endings.map((ending) => [...start, ...ending]));
  const rules = patterns.map(
    (pattern) => `prefix_rule(
    pattern = ${JSON.stringify(pattern)},
    decision = "forbidden",
    justification = "${FOR_A_PERSON}",
)
`,
  );
  return ["# Written by `stepgate init`, which replaces this file. Keep your own rules in another.\n", ...rules].join(
    "\n",
  );
}
