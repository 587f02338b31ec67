// The `hooks` object, which Claude Code and Codex read alike.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { CHANGING_TOOLS, DRIVING_TOOLS, EDIT_TOOLS, HOOK_SECONDS, SHELL_TOOLS } from "../watched.ts";
import { parseSettings, readWith } from "./edit.ts";
import { isOurHook, setCommand } from "./hook-command.ts";
import { type Request, SERVER_NAME, type WindowsForm } from "./setup.ts";
import { inList, inMap, valueAt } from "./values.ts";

export const ourTool = (tool: string): string => `mcp__${SERVER_NAME}__${tool}`;

/** The events that the hook answers, with the tools of those that are about one. */
export const HOOKED: Record<string, string[] | undefined> = {
  PostToolUse: DRIVING_TOOLS.map(ourTool),
  Stop: undefined,
  SubagentStop: undefined,
  SessionStart: undefined,
  PreToolUse: [...SHELL_TOOLS, ...EDIT_TOOLS, ...CHANGING_TOOLS.map(ourTool)],
};

export interface PlacedHook {
  hook: JsonObject;
  event: string;
  /** Its group's place under the event, and its own in the group. */
  place: [number, number];
}

/** A hook of ours is updated where it stands, because Codex ties its trust in every hook to its place in the list. */
export function mergeHooks(document: JsonObject, request: Request, windowsForm: WindowsForm): void {
  const isOurs = (hook: Json): hook is JsonObject => isOurHook(hook, request);
  const holdsOurs = (group: Json): group is JsonObject => hooksOf(group).some(isOurs);
  const withoutOurs = (group: Json): Json[] => {
    if (!holdsOurs(group)) return [group];
    const hooks = hooksOf(group).filter((hook) => !isOurs(hook));
    return hooks.length > 0 ? [{ ...group, hooks }] : [];
  };

  inMap(document, "hooks", (events) => {
    for (const [event, tools] of Object.entries(HOOKED)) {
      inList(events, event, (groups) => {
        if (request.remove) return groups.flatMap(withoutOurs);
        const filter = filterForRest(groups.filter(holdsOurs), tools);
        const added = { type: "command", command: "", timeout: HOOK_SECONDS };
        for (const hook of [...groups.flatMap(hooksOf).filter(isOurs), added]) setCommand(hook, request, windowsForm);
        return filter ? [...groups, { ...filter, hooks: [added] }] : groups;
      });
    }
  });
}

export function ourHooksIn(file: string, request: Request): PlacedHook[] {
  const document = readWith(file, parseSettings);
  return Object.keys(HOOKED).flatMap((event) =>
    [valueAt(document, ["hooks", event]) ?? []]
      .flat()
      .flatMap((group, groupAt) =>
        hooksOf(group).flatMap((hook, at): PlacedHook | [] =>
          isOurHook(hook, request) ? { hook, event, place: [groupAt, at] } : [],
        ),
      ),
  );
}

/** The matcher for one more group, if our groups so far miss the event or some of its tools. */
function filterForRest(groups: JsonObject[], tools: string[] | undefined): JsonObject | undefined {
  if (!tools) return groups.length > 0 ? undefined : {};
  const unseen = tools.filter((tool) => !groups.some(({ matcher }) => matches(String(matcher || "*"), tool)));
  return unseen.length > 0 ? { matcher: matcherFor(unseen) } : undefined;
}

export function matcherFor(tools: string[]): string {
  return `^(${tools.join("|")})$`;
}

function matches(matcher: string, tool: string): boolean {
  if (/^[\w|]+$/.test(matcher)) return matcher.split("|").includes(tool);
  return matcher === "*" || new RegExp(matcher).test(tool);
}

function hooksOf(group: Json): Json[] {
  return isJsonObject(group) && Array.isArray(group.hooks) ? group.hooks : [];
}
