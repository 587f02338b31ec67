import { join } from "node:path";
import type { Json, JsonObject } from "../../base/json.ts";
import { resolvePath } from "../../support/settings.ts";
import { mergeHooks } from "../setup/hooks.ts";
import type { Installation } from "../setup/installation.ts";
import { planJsonEdit } from "../setup/json-file.ts";
import { cliOf } from "../setup/launch.ts";
import { entryIn, register, SERVER_ENTRY } from "../setup/server-entry.ts";
import { type ClientSetup, type Request, SERVER_NAME, type Target } from "../setup/setup.ts";
import { inList, inMap, merged } from "../setup/values.ts";
import { STEP_TOOL_NAMES } from "../watched.ts";
import { PERSON_COMMANDS } from "../whose-commands.ts";
import { claudeObstacles } from "./obstacles.ts";

/** Named one by one: the automation tools run any command, so Claude Code should go on asking about those. */
const ALLOWED: Json[] = STEP_TOOL_NAMES.map((tool) => `mcp__${SERVER_NAME}__${tool}`);
const PERSON_USES = PERSON_COMMANDS.map((words) => `${words.join(" ")} *`);
/** Settings that an earlier release wrote may hold these, which init takes out. */
const FORMER_USES = ["--agent", "--each", "--here"].map((flag) => `run *${flag}*`);
const WINDOWS_FORM = "no shell";

export const claudeSetup: ClientSetup = {
  title: "Claude Code",
  afterwards: () => "Start a new Claude Code session.",
  hooks: {
    fileOf: (target) => filesOf(target).settings,
    windowsForm: WINDOWS_FORM,
    obstacles: (request) => claudeObstacles(request, filesOf({ settings: request.settings }).settings),
  },
  registration: (target) => entryIn(filesOf(target).servers),
  inherited: (_, { env }) => env,

  edits(request) {
    const { project, remove } = request;
    const files = filesOf(request);
    const server = planJsonEdit(files.servers, SERVER_ENTRY, request, (document) =>
      register(document, "mcpServers", request, (entry) => {
        entry.type = "stdio";
      }),
    );
    return [
      // A running Claude Code rewrites the account's file all the time, under this lock.
      project ? server : { ...server, lock: `${files.servers}.lock` },
      planJsonEdit(files.settings, "the hooks and permission rules", request, (document) => {
        mergeHooks(document, request, WINDOWS_FORM);
        inMap(document, "permissions", (permissions) => mergeRules(permissions, request));
        if (project)
          inList(document, "enabledMcpjsonServers", (names) =>
            merged(names, remove ? [] : [SERVER_NAME], (name) => name === SERVER_NAME),
          );
      }),
    ];
  },
};

export function filesOf({ settings, project }: Target): { servers: string; settings: string } {
  if (project) return { servers: join(project, ".mcp.json"), settings: join(project, ".claude", "settings.json") };
  const moved = settings.env.CLAUDE_CONFIG_DIR && resolvePath(settings.env.CLAUDE_CONFIG_DIR, settings);
  return {
    servers: join(moved || settings.home, ".claude.json"),
    settings: join(moved || join(settings.home, ".claude"), "settings.json"),
  };
}

/** The rules match a command's start, so one that only mentions stepgate passes. The hook catches other spellings. */
function mergeRules(permissions: JsonObject, { remove, installation, previous }: Request): void {
  const denied = (starts: string[], uses: string[]): Json[] =>
    starts.flatMap((start) => uses.map((use) => `Bash(${start} ${use})`));
  const scriptOf = (copy?: Installation): string[] => (typeof copy === "object" ? [cliOf(copy)] : []);
  const startsFor = (scripts: string[]): string[] => [
    "stepgate",
    "npx stepgate",
    ...scripts.map((cli) => `node ${cli}`),
  ];
  const wanted = denied(startsFor(scriptOf(installation)), PERSON_USES);
  // Earlier releases wrote the rules that begin with a star.
  const scripts = [installation, previous].flatMap(scriptOf);
  const everyStart = [...startsFor(scripts), "*stepgate", ...scripts.map((cli) => `*${cli}*`)];
  const ours = [...ALLOWED, ...denied(everyStart, [...PERSON_USES, ...FORMER_USES])];
  const isOurs = (rule: Json): boolean => ours.includes(rule);
  inList(permissions, "allow", (rules) => merged(rules, remove ? [] : ALLOWED, isOurs));
  inList(permissions, "deny", (rules) => merged(rules, remove ? [] : wanted, isOurs));
}
