import type { JsonObject } from "../../base/json.ts";
import { invalid } from "../../memory/errors.ts";
import { FLOW_REQUEST, REQUEST } from "../../memory/schema.ts";
import type { Memory } from "../../memory/service.ts";
import { openStore } from "../../memory/store/open.ts";
import { looksUsable } from "../../memory/store/sqlite-header.ts";
import { messageOf } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import type { Log } from "../../support/log.ts";
import type { Schema } from "../../support/schema.ts";
import type { Settings } from "../../support/settings.ts";
import { roundingIn } from "../arguments.ts";
import { type Tool, UNASKED } from "../tool.ts";

const MEMORY = `Memory across sessions. Give scope_token "project" (this repository) or all of scope: palace (organisation), wing (project), room (component), compartment (topic).
query: plain words in query.text; radius 0 is the compartment, 1 room (default), 2 wing, 3 palace; precision is least confidence; times are ISO 8601.
ingest: record.content, or format structured with memories.
validate (user confirmed), archive, supersede (+superseded_by): record.ids.
graph_upsert, graph_delete: graph. maintain: maintenance.`;

const ANY = { type: "object" };
const FLOW_SCHEMA = {
  type: "object",
  properties: {
    ...Object.fromEntries(
      ["scope", "ingest", "supersede", "archive", "maintain", "checkpoint"].map((key) => [key, ANY]),
    ),
    max_operations: { type: "integer" },
  },
};
const FLOWS = {
  onboard: "project_sync for a new project: needs ingest.",
  sync: "Runs ingest, supersede, archive (each a memory record) and maintain in order, max_operations (default 1) per call. Resume with checkpoint alone.",
};

type Work = (memory: Memory, args: JsonObject, signal?: AbortSignal) => Promise<{ ok: boolean; reply: object }>;

/** The three memory tools, or none if the configured store cannot be used. The service is loaded by the first call. */
export async function memoryTools(settings: Settings, log: Log): Promise<{ tools: Tool[]; close(): Promise<void> }> {
  const service = lazy(async () => new (await import("../../memory/service.ts")).Memory(settings, log));
  const answering =
    (work: Work): Tool["call"] =>
    async (given, { signal }) => {
      const [memory, args] = [await service(), given as JsonObject];
      const problem = roundingIn(args);
      const { ok, reply } = problem
        ? { ok: false, reply: memory.failure(invalid(problem)) }
        : await work(memory, args, signal);
      return { text: JSON.stringify(reply), structured: reply, isError: !ok };
    };
  // These may run unasked: no memory is ever erased, and the audit trail keeps each deleted place and link.
  const annotations = UNASKED;
  const memory: Tool = {
    name: "memory",
    description: MEMORY,
    inputSchema: outline(REQUEST),
    wholeSchema: REQUEST,
    annotations,
    call: answering((memory, args, signal) => memory.call(args, { signal })),
  };
  const flows = (["onboard", "sync"] as const).map(
    (kind): Tool => ({
      name: `project_${kind}`,
      description: FLOWS[kind],
      inputSchema: FLOW_SCHEMA,
      wholeSchema: FLOW_REQUEST,
      annotations,
      call: answering(async (memory, args, signal) => {
        const { runFlow } = await import("../../memory/flow.ts");
        return runFlow(memory, kind, args, signal);
      }),
    }),
  );
  return {
    tools: (await isUsable(settings, log)) ? [memory, ...(settings.memory.projectTools ? flows : [])] : [],
    close: async () => (await service.ifStarted())?.close(),
  };
}

async function isUsable({ memory }: Settings, log: Log): Promise<boolean> {
  if (!memory.host && looksUsable(memory.sqliteFile)) return true;
  try {
    await (await openStore(memory, log)).close();
    return true;
  } catch (error) {
    log.warn(`The memory tools are off. ${messageOf(error)}`);
    return false;
  }
}

/** Only a schema's names, types and choices. Its limits would cost tokens in every conversation, and a refusal names them. */
function outline({ type, enum: choices, items, properties, required }: Schema): Schema {
  const members = Object.entries<Schema>(properties ?? {}).filter(([, member]) => !member.unlisted);
  return {
    ...(choices ? { enum: choices } : { type }),
    ...(items && { items: outline(items) }),
    ...(properties && { properties: Object.fromEntries(members.map(([name, member]) => [name, outline(member)])) }),
    ...(required && { required }),
  };
}
