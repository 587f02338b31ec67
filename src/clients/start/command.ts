// Any other agent: a program that reads the prompt and prints its reply.
import { quote } from "../../base/text.ts";
import type { Profile } from "../../engine/agents.ts";
import { DECLINING_EXIT_CODE } from "../../engine/declining.ts";
import type { Client, Fault } from "./client.ts";
import { exitReason } from "./output.ts";

const MOST_OUTPUT_BYTES = 2 * 1024 * 1024;
const TOO_MUCH = "The agent printed more than 2 MiB. It should save its work to a file, and print a summary.";

const programOf = (profile: Profile): string => profile.command?.[0] ?? "";

export const command: Client = {
  programOf,
  reportsCost: false,

  faultsOf({ model, allowedTools, deniedTools, mcpServers }) {
    const needClient = { model, allowed_tools: allowedTools, denied_tools: deniedTools, mcp_servers: mcpServers };
    return Object.entries(needClient)
      .filter(([, value]) => value?.length)
      .map(([key]): Fault => [key, `"${key}" cannot be applied to a "command". Remove it, or name a "client".`]);
  },

  prepare({ profile, prompt }, { watcher, end }) {
    let output = "";
    let bytes = 0;
    return {
      args: [...(profile.command?.slice(1) ?? []), ...(profile.args ?? [])],
      input: prompt,
      read(chunk) {
        bytes += Buffer.byteLength(chunk);
        if (bytes > MOST_OUTPUT_BYTES) return end({ kind: "failed", reason: TOO_MUCH });
        output += chunk;
        watcher.show(chunk);
      },
      readErrors: (chunk) => watcher.show(chunk),
      facts: () => ({}),
      // It may have no model at all, and an exit code is its only way to report a failure.
      hasAnswered: () => true,
      ending(exitCode, errors) {
        if (exitCode === 0) return { kind: "replied", reply: output };
        const reason = exitReason(quote(programOf(profile)), exitCode, errors, output);
        const declined = exitCode === DECLINING_EXIT_CODE && { declined: output.trim() || reason };
        return { kind: "failed", reason, output, ...declined };
      },
    };
  },
};
