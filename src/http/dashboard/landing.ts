// The routes that read tasks, and take them further. No body can choose an agent, a command, a workflow or a branch.
import { refuse } from "../../engine/refusal.ts";
import { type Begun, giveOrder, type Order } from "../../runtime/deputy/orders.ts";
import type { Schema } from "../../support/schema.ts";
import type { Seen } from "../../view/batch.ts";
import { withLineComments } from "../../view/line-comments.ts";
import { refused } from "../exchange.ts";
import { FEEDBACK, type Feedback } from "./feedback.ts";
import { accepted, type Call, fields, load, personAtDashboard, type Route, readBody, TEXT, TREE } from "./route.ts";

const SEEN = fields({ run_id: TEXT, revision: { type: "integer" }, commit: TREE }, "run_id", "revision", "commit");
const listOf = (items: Schema): Schema => ({ type: "array", items, minItems: 1 });

export const readBatch: Route = async ({ runtime, id }) => accepted(await (await runtime.landings()).tasks.ofBatch(id));

export const readTask: Route = async (call) => (await call.runtime.landings()).tasks.of(await load(call));

export function order(to: "land" | "pr"): Route {
  return async (call) => {
    const { seen } = await readBody<{ seen: Seen[] }>(fields({ seen: listOf(SEEN) }, "seen"), call);
    return give(call, { to, seen, by: personAtDashboard(call.runtime) });
  };
}

export const revise: Route = async (call) => {
  const body = await readBody<Feedback & { seen: Seen }>(fields({ seen: SEEN, ...FEEDBACK }, "seen"), call);
  const comment = withLineComments(body.comment, body.lines);
  if (!comment) throw refused(refuse("invalid_arguments", "Say what is to change, in a comment or on a line."));
  return give(call, { to: "revise", seen: [body.seen], comment, by: personAtDashboard(call.runtime) });
};

export const mend: Route = async (call) => {
  const { seen } = await readBody<{ seen: Seen }>(fields({ seen: SEEN }, "seen"), call);
  return give(call, { to: "mend", seen: [seen], by: personAtDashboard(call.runtime) });
};

export const resume: Route = async (call) => {
  const { runs } = await readBody<{ runs: string[] }>(fields({ runs: listOf(TEXT) }, "runs"), call);
  return give(call, { to: "resume", runs, by: personAtDashboard(call.runtime) });
};

async function give({ runtime }: Call, order: Order): Promise<Begun> {
  return accepted(await giveOrder(runtime, order));
}
