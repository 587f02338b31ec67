// The `hooks` object, which Claude Code and Codex read alike.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { shellWord } from "../../support/shell-word.ts";
import { DRIVING_TOOLS, EDIT_TOOLS, PLACED_TOOLS, SHELL_TOOLS } from "../hook/watched.ts";
import { cliOf, forShell, type Installation, type Request, SERVER_NAME } from "./client.ts";
import { inList, inMap, valueAt } from "./edit.ts";

const TIMEOUT_SECONDS = 10;

const ours = (tools: string[]): string => `mcp__${SERVER_NAME}__(${tools.join("|")})`;

/** For each event, the filter of each group that holds our hook. */
const HOOKED: Record<string, JsonObject[]> = {
  PostToolUse: [{ matcher: `^${ours(DRIVING_TOOLS)}$` }],
  Stop: [{}],
  SessionStart: [{}],
  PreToolUse: [
    { matcher: `^(${SHELL_TOOLS.join("|")})$` },
    { matcher: `^(${EDIT_TOOLS.join("|")}|${ours(PLACED_TOOLS)})$` },
  ],
};

export function hookCommand(installation: Installation): string {
  return `${shellWord(forShell(installation.node))} ${hookArguments(installation)}`;
}

/** A hook of ours is updated where it stands, because Codex ties its trust in every hook to its place in the list. */
export function mergeHooks(document: JsonObject, { remove, installation, previous }: Request): void {
  const command = hookCommand(installation);
  const endings = [installation, previous ?? installation].map((each) => ` ${hookArguments(each)}`);
  const isOurs = (hook: Json): hook is JsonObject => {
    const text = String(valueAt(hook, ["command"]));
    return endings.some((ending) => text.endsWith(ending)) || /\bstepgate(\/dist\/cli\.js)?["']? hook$/.test(text);
  };
  const withoutOurs = (group: Json): Json[] => {
    if (!isJsonObject(group) || !hooksOf(group).some(isOurs)) return [group];
    const hooks = hooksOf(group).filter((hook) => !isOurs(hook));
    return hooks.length > 0 ? [{ ...group, hooks }] : [];
  };

  inMap(document, "hooks", (events) => {
    for (const [event, filters] of Object.entries(HOOKED)) {
      inList(events, event, (groups) => {
        if (remove) return groups.flatMap(withoutOurs);
        const present = groups.flatMap(hooksOf).filter(isOurs);
        for (const hook of present) hook.command = command;
        const hooks = [{ type: "command", command, timeout: TIMEOUT_SECONDS }];
        return [
          ...groups,
          ...missingFrom(
            groups.filter((group) => hooksOf(group).some(isOurs)),
            filters,
          ).map((filter) => ({ ...filter, hooks })),
        ];
      });
    }
  });
}

/** A group of the user's own making will do, if it is shown the first tool that ours would be. */
function missingFrom(groups: Json[], filters: JsonObject[]): JsonObject[] {
  const matchers = groups.map((group) => String(valueAt(group, ["matcher"]) ?? "").replace(/^\*$/, ""));
  return filters.filter(({ matcher = "" }) => {
    const [tool = ""] = /\w+/.exec(String(matcher).replace("__(", "__")) ?? [];
    return !matchers.some((each) => tool === "" || new RegExp(each).test(tool));
  });
}

function hooksOf(group: Json): Json[] {
  return isJsonObject(group) && Array.isArray(group.hooks) ? group.hooks : [];
}

function hookArguments(installation: Installation): string {
  return `${shellWord(cliOf(installation))} hook`;
}
