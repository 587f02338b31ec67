import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  options: { harness: { type: "string" }, client: { type: "string", multiple: true } },
  allowPositionals: true,
});

export const CLIENTS = values.client ?? ["claude", "codex"];
export const wanted = positionals;
export const harness = await import(values.harness ? pathToFileURL(values.harness).href : "./agent-harness.mjs");
