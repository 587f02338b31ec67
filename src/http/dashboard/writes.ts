import type { Amounts } from "../../engine/amounts.ts";
import type { Ruling } from "../../engine/commands.ts";
import type { Person } from "../../engine/run.ts";
import type { Receipt } from "../../runtime/receipt.ts";
import type { Request } from "../../runtime/runtime.ts";
import { isAgentWaiting } from "../../runtime/work/live.ts";
import type { Schema } from "../../support/schema.ts";
import { Room } from "../../view/fit.ts";
import { withLineComments } from "../../view/line-comments.ts";
import { positionOf } from "../../view/position.ts";
import { BUDGET } from "../../workflow/budget-schema.ts";
import { refused } from "../exchange.ts";
import { FEEDBACK, type Feedback } from "./feedback.ts";
import { type Call, fields, personAtDashboard, type Route, readBody, readQuery, runOf, TEXT, TREE } from "./route.ts";

const TICKET = { type: "integer" };

interface AboutStep {
  step_id: string;
  ticket?: number;
}

type RewindBody = {
  to_step_id: string;
  reason?: string;
  files?: boolean;
  accept?: boolean;
  tree?: string;
  shown?: string[];
};

export const rewind = action<RewindBody>(
  fields(
    {
      to_step_id: TEXT,
      reason: TEXT,
      files: { type: "boolean" },
      accept: { type: "boolean" },
      tree: TREE,
      shown: { type: "array", items: TEXT },
    },
    "to_step_id",
  ),
  async ({ runtime, id }, { to_step_id: to, reason, files, accept, tree, shown }, by) => {
    const command = { type: "rewind", by, to, reason: reason || undefined, acceptsEdits: accept, shown } as const;
    return files ? (await runtime.code()).restore(id, { by, rewind: command, tree }) : runtime.send(id, command);
  },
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

export const retry = command(fields({}), (_, by) => ({ type: "retry", by }));

export const setBudget = command<{ budget: Amounts; batch?: boolean }>(
  fields({ budget: BUDGET, batch: { type: "boolean" } }, "budget"),
  ({ budget, batch }, by) => ({ type: "setBudget", by, budget, scope: batch ? "batch" : "run" }),
);

export function judge(type: Ruling["type"]): Route {
  return command<AboutStep & Feedback & { tree?: string }>(
    fields({ step_id: TEXT, ticket: TICKET, tree: TREE, ...FEEDBACK }, "step_id"),
    ({ step_id, ticket, tree, comment, lines }, by) => ({
      type,
      by,
      step: step_id,
      ticket,
      tree,
      comment: withLineComments(comment, lines) || undefined,
    }),
  );
}

const DELETION = fields({ updated_at: TEXT });

export const deleteRun: Route = async ({ runtime, id, query }) => {
  const { updated_at } = readQuery<{ updated_at?: string }>(DELETION, query);
  const refusal = await runtime.housekeeping.delete(id, updated_at);
  if (refusal) throw refused(refusal);
  return { run_id: id, deleted: true };
};

function command<Body>(schema: Schema, make: (body: Body, by: Person) => Request): Route {
  return action<Body>(schema, ({ runtime, id }, body, by) => runtime.send(id, make(body, by)));
}

function action<Body>(schema: Schema, act: (call: Call, body: Body, by: Person) => Promise<Receipt>): Route {
  return async (call) => {
    const { runtime, id } = call;
    const body = await readBody<Body>(schema, call);
    // Asked first, since the command itself ends the agent's wait.
    const agent_waiting = await isAgentWaiting(runtime.store, id);
    const receipt = await act(call, body, personAtDashboard(runtime));
    const run = runOf(receipt);
    return { ...positionOf(run, new Room(2000, 200), [], receipt.warnings), agent_waiting, revision: run.revision };
  };
}
