import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  options: { programs: { type: "string" }, harness: { type: "string" }, client: { type: "string", multiple: true } },
  allowPositionals: true,
});

const OF_ACP = ["gemini", "opencode", "copilot"];
const chosen = values.client ?? ["claude", "codex", ...OF_ACP];

export const CLIENTS = chosen.filter((client) => !OF_ACP.includes(client));
/** These have only the scenarios of acp.js. */
export const ACP_CLIENTS = chosen.filter((client) => OF_ACP.includes(client));
/** A folder in which scenarios look for test runners, besides the system's. */
export const programs = values.programs;
export const wanted = positionals;
export const harness = await import(values.harness ? pathToFileURL(values.harness).href : "./agent-harness.mjs");
