// What a tool call would do, as far as its agent says.
import type { ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk/unstable";
import { isJsonObject, type Json } from "../../base/json.ts";
import { headlineOf } from "../../base/text.ts";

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

export function useOf({ kind, title, name, rawInput, locations, content }: ToolCallUpdate): Use {
  const input = rawInput as Json;
  const command = isJsonObject(input) ? input.command : undefined;
  const changed = (content ?? []).flatMap((each) => (each.type === "diff" ? each : []));
  return {
    kind: kind ?? "other",
    title: title ?? undefined,
    line: kind === "execute" && typeof command === "string" ? command : undefined,
    paths: [...new Set([...(locations ?? []), ...changed].map(({ path }) => path))],
    server: /^mcp__(.+?)__/.exec(name ?? "")?.[1],
  };
}

export function describeUse({ kind, title, line, paths }: Use): string {
  const [label, subject] = [LABELS[kind], line ?? paths.join(", ")];
  return headlineOf(label && subject ? `${label}: ${subject}` : (title ?? kind));
}
