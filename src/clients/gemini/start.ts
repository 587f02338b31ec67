// Gemini CLI, as `gemini --acp`.
import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Json } from "../../base/json.ts";
import { valueAt } from "../../base/parse-json.ts";
import { shellWord } from "../../support/shell-word.ts";
import { faultsOfTools, speaking } from "../acp/start.ts";
import type { Use } from "../acp/use.ts";
import type { Client, Fault } from "../start/client.ts";

const TRUST = "--skip-trust";
const NEEDS_TRUST: Fault = [
  "mcp_servers",
  `Gemini CLI connects to servers only in a folder that it trusts. Add ${TRUST} to "args".`,
];
/** Gemini CLI refuses a second choice of mode. */
const CHOOSES_MODE = /^(-y$|--yolo|--approval-mode)/;

export const gemini: Client = {
  programOf: () => "gemini",
  reportsCost: false,
  credentials: /^(GEMINI|GOOGLE)_(\w+_)?(API_KEY|(O?AUTH|ACCESS)_TOKEN)$/,
  howToOpen: (session) => `gemini --resume ${shellWord(session)}`,
  faultsOf: (profile) => [
    ...faultsOfTools(profile),
    ...(profile.mcpServers?.length && !profile.args?.includes(TRUST) ? [NEEDS_TRUST] : []),
  ],
  prepare: speaking(async ({ profile: { model, args = [] }, cwd, env }) => ({
    name: "Gemini CLI",
    remedy: "Run `gemini` and sign in, or give Stepgate a GEMINI_API_KEY that has credit.",
    args: [
      "--acp",
      // The user's settings may name a mode in which it edits unasked.
      ...(args.some((arg) => CHOOSES_MODE.test(arg)) ? [] : ["--approval-mode", "default"]),
      ...(!args.includes(TRUST) && (await import("./trust.ts")).isCheckoutTrusted(cwd, env) ? [TRUST] : []),
      ...(model ? ["--model", model] : []),
    ],
    amend,
    usageCovers: "turn",
    leavesOutThoughts: true,
  })),
};

/** Gemini CLI sends no input with a tool call. The title is the command, and the description names the folder. */
function amend(use: Use, { toolCallId, content, _meta }: ToolCallUpdate): Use {
  const server = valueAt(_meta as Json, ["gemini-cli", "mcp", "server_name"]);
  if (typeof server === "string") return { ...use, server };
  if (toolCallId.startsWith("activate_skill__")) return { ...use, kind: "think" };
  if (use.kind !== "execute") return use;
  const [, folder] = /^\[in (.*?)\](?: |$)/s.exec(String(valueAt(content as Json, ["0", "content", "text"]))) ?? [];
  return { ...use, line: use.title, paths: folder ? [folder] : [] };
}
