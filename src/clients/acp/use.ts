// What a tool call would do, as far as its agent says.
import type { ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk/unstable";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { headlineOf } from "../../base/text.ts";
import { shellWord } from "../../support/shell-word.ts";

export interface Use {
  kind: ToolKind;
  title?: string;
  /** What it would give the shell. */
  line?: string;
  /** Its files, or for a line the folder in which that would run. */
  paths: string[];
  /** The MCP server whose tool it is. */
  server?: string;
}

const LABELS: Partial<Record<ToolKind, string>> = {
  execute: "Shell",
  read: "Read",
  edit: "Edit",
  delete: "Delete",
  move: "Move",
};

/** The protocol leaves a tool's input to each agent, and does not require `locations`. */
const NAMES_PLACE = /(path|^file|^cwd|dir|directory|^source|^destination)$/i;
const SHELL = /^(\/(usr\/)?bin\/)?(ba|z)?sh -l?c$/;

export function useOf({ kind, title, name, rawInput, locations, content }: ToolCallUpdate): Use {
  const input = isJsonObject(rawInput as Json) ? (rawInput as JsonObject) : {};
  const changed = (content ?? []).flatMap((each) => (each.type === "diff" ? each : []));
  const named = Object.entries(input).flatMap(([key, value]) =>
    NAMES_PLACE.test(key) && value && typeof value === "string" ? value : [],
  );
  return {
    kind: kind ?? "other",
    title: title ?? undefined,
    line: kind === "execute" ? lineOf(input) : undefined,
    paths: [...new Set([...[...(locations ?? []), ...changed].map(({ path }) => path), ...named])],
    server: /^mcp__(.+?)__/.exec(name ?? "")?.[1],
  };
}

/** A command comes as a line, a list of words, or a program with `args`. Undefined if it sets its own variables. */
function lineOf({ command, args, env }: JsonObject): string | undefined {
  const words = [command, args ?? []].flat();
  if (!words.every((word) => typeof word === "string") || Object.keys(env ?? {}).length > 0) return undefined;
  if (typeof command === "string" && words.length === 1) return command;
  return SHELL.test(words.slice(0, -1).join(" ")) && words.length === 3 ? words[2] : words.map(shellWord).join(" ");
}

export function describeUse({ kind, title, line, paths }: Use): string {
  const [label, subject] = [LABELS[kind], line ?? paths.join(", ")];
  return headlineOf(label && subject ? `${label}: ${subject}` : (title ?? kind));
}
