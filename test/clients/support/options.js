import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  options: { programs: { type: "string" }, harness: { type: "string" }, client: { type: "string", multiple: true } },
  allowPositionals: true,
});

export const CLIENTS = values.client ?? ["claude", "codex"];
/** A folder in which scenarios look for test runners, besides the system's. */
export const programs = values.programs;
export const wanted = positionals;
export const harness = await import(values.harness ? pathToFileURL(values.harness).href : "./agent-harness.mjs");
