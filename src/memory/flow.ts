import type { JsonObject } from "../base/json.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems } from "../support/schema.ts";
import { checked } from "./check.ts";
import { Refusal } from "./errors.ts";
import { checkLevels, SECTIONS } from "./request.ts";
import { FLOW_REQUEST, object } from "./schema.ts";
import type { Memory } from "./service.ts";

const VERSION = "oss-r2";
const STEPS = ["ingest", "supersede", "archive", "maintain"] as const;
type Step = (typeof STEPS)[number];

/** A flow's progress. The caller keeps it and passes it back. The server stores none. */
interface Checkpoint {
  version: string;
  scope: JsonObject;
  plan: { operation: Step; payload: JsonObject }[];
  next_index: number;
  completed: { operation: Step; result: object }[];
}

type FlowRequest = Partial<Record<Step | "scope" | "checkpoint", JsonObject>> & {
  max_operations: number;
  response: JsonObject;
};

const MAP = { type: "object", default: {} };
const stepsWith = (member: string): object => ({
  type: "array",
  items: object({ operation: { enum: STEPS }, [member]: MAP }, ["operation"]),
});
const WITH_CHECKPOINT = object({
  checkpoint: object(
    {
      version: { enum: [VERSION] },
      scope: MAP,
      plan: { ...stepsWith("payload"), minItems: 1 },
      next_index: { type: "integer", minimum: 0, default: 0 },
      completed: { ...stepsWith("result"), default: [] },
    },
    ["version", "plan"],
  ),
});

/** Runs the next steps of `project_onboard` or `project_sync`. Each step is a transaction of its own. */
export async function runFlow(
  memory: Memory,
  kind: "onboard" | "sync",
  args: JsonObject,
  signal?: AbortSignal,
): Promise<{ ok: boolean; reply: object }> {
  let request: FlowRequest;
  let checkpoint: Checkpoint;
  try {
    const given = coerce(FLOW_REQUEST, memory.settings.secrets.mask(args)) as JsonObject;
    checkLevels(given.scope);
    request = checked(FLOW_REQUEST, given, "The request");
    checkpoint = request.checkpoint ? resume(kind, request) : begin(kind, given as FlowRequest);
  } catch (error) {
    return { ok: false, reply: memory.failure(error) };
  }

  const { scope, plan, completed, next_index: first } = checkpoint;
  const progress = (): object => {
    const done = completed.slice(first);
    return {
      status: "checkpoint",
      remaining_operations: operationsOf(plan.slice(checkpoint.next_index)),
      completed_operations: operationsOf(done),
      last_operation: done.at(-1)?.operation ?? null,
      result: done.at(-1)?.result ?? null,
      checkpoint,
    };
  };
  for (const { operation, payload } of plan.slice(first, first + request.max_operations)) {
    const step = { operation, scope, [SECTIONS[operation]]: payload, response: request.response };
    const { ok, reply } = await memory.call(step, { signal, once: true });
    if (!ok) {
      const result = reply.error.code === "MEM_OPERATION_FAILED" && { result: reply };
      return { ok, reply: { ...progress(), ...result, failed_operation: operation, error: reply.error } };
    }
    checkpoint.next_index = completed.push({ operation, result: reply });
  }
  if (checkpoint.next_index < plan.length) return { ok: true, reply: progress() };
  const completed_operations = operationsOf(completed);
  return { ok: true, reply: { status: "completed", completed_operations, results: completed, checkpoint } };
}

function begin(kind: string, request: FlowRequest): Checkpoint {
  const plan = STEPS.flatMap((operation) => (request[operation] ? [{ operation, payload: request[operation] }] : []));
  if (plan.length === 0) {
    throw new Refusal("MEM_PROJECT_FLOW_EMPTY", `Give a checkpoint, or at least one of ${STEPS.join(", ")}.`);
  }
  if (kind === "onboard" && !request.ingest) {
    throw new Refusal("MEM_PROJECT_ONBOARD_REQUIRES_INGEST", "ingest is required. Without it, use project_sync.");
  }
  return { version: VERSION, scope: request.scope ?? {}, plan, next_index: 0, completed: [] };
}

function resume(kind: string, request: FlowRequest): Checkpoint {
  const extra = (["scope", ...STEPS] as const).find((key) => request[key]);
  if (extra) throw new Refusal("MEM_CHECKPOINT_CONFLICT", `checkpoint holds the scope and steps. Leave out ${extra}.`);
  const refuse = (reason: string): never => {
    throw new Refusal("MEM_CHECKPOINT_INVALID", `${reason} Pass the checkpoint back as it was given.`);
  };
  const given: unknown = coerce(WITH_CHECKPOINT, { checkpoint: request.checkpoint ?? null });
  for (const { message } of findProblems(WITH_CHECKPOINT, given)) refuse(message);
  const { checkpoint } = given as { checkpoint: Checkpoint };
  const { plan, next_index, completed } = checkpoint;
  if (next_index > plan.length) refuse("checkpoint.next_index is past the end of the plan.");
  if (operationsOf(completed).join() !== operationsOf(plan.slice(0, next_index)).join()) {
    refuse("checkpoint.completed must be the plan's first next_index operations.");
  }
  if (kind === "onboard" && plan[0]?.operation !== "ingest") refuse("checkpoint.plan must begin with ingest.");
  return checkpoint;
}

function operationsOf(steps: { operation: Step }[]): Step[] {
  return steps.map(({ operation }) => operation);
}
