import type { JsonObject } from "../base/json.ts";
import { OPERATIONS } from "../memory/schema.ts";
import type { Schema } from "../support/schema.ts";
import type { BlockType } from "./block.ts";

type Inputs = JsonObject &
  Partial<Record<"host" | "database" | "username" | "password", string>> & { operation: string; port?: number };

const text = (description: string): Schema => ({ type: "string", description });
// The memory checks what is inside, so that a workflow is refused in the same words as an agent.
const section = (description: string): Schema => ({ type: "object", jsonText: true, description });

export const memory: BlockType<Inputs> = {
  description: "Searches or changes the long-term memory, as the memory tool does.",
  inputs: {
    type: "object",
    required: ["operation"],
    additionalProperties: false,
    properties: {
      operation: text(`One of ${OPERATIONS.join(", ")}.`),
      scope: section("The palace, wing, room and compartment."),
      scope_token: text("project, or a token from the scopes file, for the levels that scope leaves out."),
      context_id: text("A context from the scopes file, for the levels that are still missing."),
      query: section("What to look for."),
      record: section("What to ingest, validate, supersede or archive."),
      graph: section("The place or link to upsert, or those to delete."),
      maintenance: section("The maintenance mode and its thresholds."),
      response: section("Checked but unused, since the result is always the full one."),
      host: text("A PostgreSQL server. By default MEMORY_DB_HOST, or without that the SQLite file."),
      port: { type: "integer", minimum: 1, maximum: 65_535, description: "By default MEMORY_DB_PORT." },
      database: text("By default MEMORY_DB_NAME."),
      username: text("By default MEMORY_DB_USER."),
      password: text("By default MEMORY_DB_PASSWORD."),
    },
  },
  outputs: {
    success: { description: "Whether the operation was carried out.", empty: false },
    error: { description: "Why it was not, or null.", empty: null },
    operation: { description: "The operation that was asked for.", empty: "" },
    result: { description: "The full result: the resolved scope, and either query or manage.", empty: {} },
  },
  async run({ host, port, database, username, password, ...request }, { settings, cwd, log, signal }) {
    const { Memory } = await import("../memory/service.ts");
    const given = Object.entries({ host, port, database, user: username, password }).filter(([, value]) => value);
    const service = new Memory({ ...settings, cwd, memory: { ...settings.memory, ...Object.fromEntries(given) } }, log);
    const response = await service.call(request as JsonObject, { signal }).finally(() => service.close());
    const { operation } = request;
    if (response.ok) {
      return {
        outputs: { success: true, error: null, operation, result: JSON.parse(JSON.stringify(response.result)) },
      };
    }
    const { message } = response.reply.error;
    return { outputs: { success: false, error: message, operation, result: {} }, failure: message };
  },
};
