import type { Runtime } from "../../runtime/runtime.ts";
import type { CallContext, ToolResult } from "../tool.ts";

export type Handler<Args> = (runtime: Runtime, args: Args, context: CallContext) => Promise<ToolResult>;

/** Programs read the text, so it has exactly the documented keys. Only the model, which reads the structure, gets `additions`. */
export function json(result: object, additions: object = {}): ToolResult {
  return { text: JSON.stringify(result), structured: { ...result, ...additions } };
}

export function failure(error: string, details: object = {}): ToolResult {
  return json({ status: "failure", error, ...details });
}

export async function workflowNames({ library }: Runtime): Promise<string[]> {
  return [...(await library.catalogue()).workflows.keys()].sort();
}
