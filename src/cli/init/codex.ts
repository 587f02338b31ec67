import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { FOR_A_PERSON, PERSON_COMMANDS, STARTED_AGENT } from "../hook/watched.ts";
import {
  asEntry,
  BASIC_VARIABLES,
  type Client,
  cliOf,
  forShell,
  type Installation,
  ourVariables,
  pick,
  register,
  SERVER_ENTRY,
  SERVER_NAME,
} from "./client.ts";
import { inList, merged, planEdit, planJsonEdit, readWith, valueAt } from "./edit.ts";
import { mergeHooks } from "./hooks.ts";
import { editToml, parseToml } from "./toml.ts";

const ENTRY = ["mcp_servers", SERVER_NAME];
/** Codex gives up on a call after five minutes, and a check may take ten. */
const CALL_SECONDS = 900;
const TRUST_HOOKS = "Start Codex and trust Stepgate's hooks under /hooks: until then it skips them silently.";

export const codex: Client = {
  title: "Codex",
  afterwards: TRUST_HOOKS,
  hooks: { obstacles },
  registration: (settings) => asEntry(valueAt(configOf(settings), ENTRY)),
  inherited: (entry, { env }) => pick(env, [...BASIC_VARIABLES, ...[entry.env_vars ?? []].flat()]),

  edits(request, settings) {
    const adapt = (entry: JsonObject): void => {
      // Otherwise Codex begins without the tools whenever the server takes over a second to start.
      entry.required = true;
      entry.tool_timeout_sec ??= CALL_SECONDS;
      inList(entry, "env_vars", (names) => merged(names, [...ourVariables(settings), STARTED_AGENT]));
    };
    return [
      planEdit(fileOf(settings, "config.toml"), SERVER_ENTRY, (text) => {
        const edited = editToml(text ?? "", ENTRY, (document) => register(document, "mcp_servers", request, adapt));
        return edited === (text ?? "") ? text : edited;
      }),
      planJsonEdit(fileOf(settings, "hooks.json"), "the hooks", (document) => mergeHooks(document, request)),
      planEdit(fileOf(settings, "rules", "stepgate.rules"), "the command rules", () =>
        request.remove ? undefined : rulesFor(request.installation),
      ),
    ];
  },
};

function obstacles(settings: Settings): string[] {
  const config = configOf(settings);
  if (valueAt(config, ["features", "hooks"]) === false)
    return [`No hook runs, so an agent can walk away. Take hooks = false out of ${fileOf(settings, "config.toml")}.`];
  // Codex keeps a hash for each hook that it trusts, under a key that begins with the hook's file.
  const trusted = Object.keys(asEntry(valueAt(config, ["hooks", "state"])) ?? {});
  return trusted.some((key) => key.includes("hooks.json")) ? [] : [TRUST_HOOKS];
}

function fileOf(settings: Settings, ...parts: string[]): string {
  return join(resolvePath(settings.env.CODEX_HOME || "~/.codex", settings), ...parts);
}

function configOf(settings: Settings): JsonObject {
  return readWith(fileOf(settings, "config.toml"), parseToml);
}

/** A rule matches the first words of a command. A list in a word's place means any of them. */
function rulesFor(installation: Installation): string {
  const cli = cliOf(installation);
  const starts = [[["stepgate", cli]], ["npx", "stepgate"], [["node", forShell(installation.node)], cli]];
  const rules = starts.map(
    (start) => `prefix_rule(
    pattern = ${JSON.stringify([...start, PERSON_COMMANDS])},
    decision = "forbidden",
    justification = "${FOR_A_PERSON}",
)
`,
  );
  return ["# Written by `stepgate init`, which replaces this file. Keep your own rules in another.\n", ...rules].join(
    "\n",
  );
}
