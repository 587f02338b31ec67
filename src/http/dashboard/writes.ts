import type { Answer, Cancel, Judge, Rewind } from "../../engine/commands.ts";
import { refuse } from "../../engine/refusal.ts";
import type { Person } from "../../engine/run.ts";
import { unknownRun } from "../../runtime/receipt.ts";
import { isAgentWaiting } from "../../runtime/work/live.ts";
import type { Schema } from "../../support/schema.ts";
import { Room } from "../../view/fit.ts";
import { positionOf } from "../../view/position.ts";
import { readJsonBody } from "../exchange.ts";
import { checked, fields, personAtDashboard, type Route, refused, runOf } from "./route.ts";

const TEXT = { type: "string" };
const TICKET = { type: "integer" };

interface AboutStep {
  step_id: string;
  ticket?: number;
}

export const rewind = command<{ to_step_id: string; reason?: string }>(
  fields({ to_step_id: TEXT, reason: TEXT }, "to_step_id"),
  ({ to_step_id, reason }, by) => ({ type: "rewind", by, to: to_step_id, reason: reason || undefined }),
);

export const cancel = command<{ reason?: string }>(fields({ reason: TEXT }), ({ reason }, by) => ({
  type: "cancel",
  by,
  reason: reason || undefined,
}));

export const answer = command<AboutStep & { response: string }>(
  fields({ step_id: TEXT, ticket: TICKET, response: TEXT }, "step_id", "response"),
  ({ step_id, ticket, response }, by) => ({ type: "answer", by, step: step_id, ticket, answer: response }),
);

export function judge(type: Judge["type"]): Route {
  return command<AboutStep & { comment?: string }>(
    fields({ step_id: TEXT, ticket: TICKET, comment: TEXT }, "step_id"),
    ({ step_id, ticket, comment }, by) => ({ type, by, step: step_id, ticket, comment: comment || undefined }),
  );
}

export const deleteRun: Route = async ({ runtime, id }) => {
  // A run whose history is damaged cannot be loaded, but can still be deleted.
  const parent = (await runtime.store.load(id).catch(() => undefined))?.parent;
  if (parent) throw refused(refuse("invalid_arguments", `${id} is a child run. Delete ${parent.root} instead.`));
  if (!(await runtime.housekeeping.delete(id))) runOf(unknownRun(id));
  return { run_id: id, deleted: true };
};

function command<Body>(schema: Schema, make: (body: Body, by: Person) => Rewind | Cancel | Judge | Answer): Route {
  return async ({ runtime, request, id }) => {
    const body = checked<Body>(schema, await readJsonBody(request), "The body");
    // Asked first, since the command itself ends the agent's wait.
    const agent_waiting = await isAgentWaiting(runtime.store, id);
    const run = runOf(await runtime.send(id, make(body, personAtDashboard(runtime))));
    return { ...positionOf(run, new Room(2000, 200)), agent_waiting };
  };
}
