import { join } from "node:path";
import type { Json, JsonObject } from "../../base/json.ts";
import { STEP_TOOLS } from "../../mcp/steps/tools.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { PERSON_COMMANDS, PERSON_RUN_FLAGS } from "../hook/watched.ts";
import { asEntry, type Client, cliOf, type Request, register, SERVER_ENTRY, SERVER_NAME } from "./client.ts";
import { inList, inMap, merged, parseSettings, planJsonEdit, readWith, valueAt } from "./edit.ts";
import { mergeHooks } from "./hooks.ts";

/** Named one by one: the automation tools run any command, so Claude Code should go on asking about those. */
const ALLOWED: Json[] = Object.keys(STEP_TOOLS).map((tool) => `mcp__${SERVER_NAME}__${tool}`);

export const claudeCode: Client = {
  title: "Claude Code",
  afterwards: "Start a new Claude Code session.",
  hooks: { obstacles },
  registration: (settings) =>
    asEntry(valueAt(readWith(filesOf(settings).servers, parseSettings), ["mcpServers", SERVER_NAME])),
  inherited: (_, { env }) => env,

  edits(request, settings) {
    const files = filesOf(settings);
    return [
      planJsonEdit(files.servers, SERVER_ENTRY, (document) =>
        register(document, "mcpServers", request, (entry) => {
          entry.type = "stdio";
        }),
      ),
      planJsonEdit(files.settings, "the hooks and permission rules", (document) => {
        mergeHooks(document, request);
        inMap(document, "permissions", (permissions) => mergeRules(permissions, request));
      }),
    ];
  },
};

function obstacles(settings: Settings): string[] {
  const ofProject = ["settings.local.json", "settings.json"].map((name) => join(settings.cwd, ".claude", name));
  // The nearest file that says anything decides.
  const deciding = [...ofProject, filesOf(settings).settings]
    .map((file) => ({ file, off: readWith(file, parseSettings).disableAllHooks }))
    .find(({ off }) => off !== undefined);
  return deciding?.off
    ? [`No hook runs, so an agent can walk away. Take disableAllHooks out of ${deciding.file}.`]
    : [];
}

function filesOf(settings: Settings): { servers: string; settings: string } {
  const moved = settings.env.CLAUDE_CONFIG_DIR && resolvePath(settings.env.CLAUDE_CONFIG_DIR, settings);
  return {
    servers: join(moved || settings.home, ".claude.json"),
    settings: join(moved || join(settings.home, ".claude"), "settings.json"),
  };
}

function mergeRules(permissions: JsonObject, { remove, installation, previous = installation }: Request): void {
  const uses = [
    ...PERSON_COMMANDS.map((command) => `${command} *`),
    ...PERSON_RUN_FLAGS.map((flag) => `run *${flag}*`),
  ];
  const denied = (starts: string[]): Json[] => starts.flatMap((start) => uses.map((use) => `Bash(${start} ${use})`));
  const wanted = denied(["stepgate", "npx stepgate", `node ${cliOf(installation)}`]);
  // Rules that begin with a star are those of earlier releases. They denied a mere mention too.
  const ours = [...ALLOWED, ...wanted, ...denied([`node ${cliOf(previous)}`, "*stepgate", `*${cliOf(previous)}*`])];
  const isOurs = (rule: Json): boolean => ours.includes(rule);
  inList(permissions, "allow", (rules) => merged(rules, remove ? [] : ALLOWED, isOurs));
  inList(permissions, "deny", (rules) => merged(rules, remove ? [] : wanted, isOurs));
}
