// The routes that read tasks, and take them further. No body can choose an agent, a command, a workflow or a branch.
import { refuse } from "../../engine/refusal.ts";
import { type Begun, type Order, sendDeputy } from "../../runtime/deputy/orders.ts";
import type { Schema } from "../../support/schema.ts";
import type { Seen } from "../../view/batch.ts";
import { withLineComments } from "../../view/line-comments.ts";
import { checkSize } from "../../workflow/limits.ts";
import { HttpError, readJsonBody, refused } from "../exchange.ts";
import { bearsKey } from "../page-key.ts";
import { FEEDBACK, type Feedback } from "./feedback.ts";
import { accepted, type Call, checked, fields, load, personAtDashboard, type Route, TEXT, TREE } from "./route.ts";

const SEEN = fields({ run_id: TEXT, revision: { type: "integer" }, commit: TREE }, "run_id", "revision", "commit");
const NO_KEY =
  "This needs the page's key. Run `stepgate viewer`, and open the link that has it, once in each browser. For `stepgate serve`, set WORKFLOWS_ADMIN_TOKEN.";
const listOf = (items: Schema): Schema => ({ type: "array", items, minItems: 1 });

export const readBatch: Route = async ({ runtime, id }) => accepted(await (await runtime.landings()).tasks.ofBatch(id));

export const readTask: Route = async (call) => (await call.runtime.landings()).tasks.of(await load(call));

export function order(to: "land" | "pr"): Route {
  return async (call) => {
    const { seen } = await bodyOf<{ seen: Seen[] }>(call, fields({ seen: listOf(SEEN) }, "seen"));
    return give(call, { to, seen, by: personAtDashboard(call.runtime) });
  };
}

export const revise: Route = async (call) => {
  const body = await bodyOf<Feedback & { seen: Seen }>(call, fields({ seen: SEEN, ...FEEDBACK }, "seen"));
  const comment = withLineComments(body.comment, body.lines);
  if (!comment) throw refused(refuse("invalid_arguments", "Say what is to change, in a comment or on a line."));
  checkSize(comment, "inputBytes");
  return give(call, { to: "revise", seen: [body.seen], comment, by: personAtDashboard(call.runtime) });
};

export const mend: Route = async (call) => {
  const { seen } = await bodyOf<{ seen: Seen }>(call, fields({ seen: SEEN }, "seen"));
  return give(call, { to: "mend", seen: [seen], by: personAtDashboard(call.runtime) });
};

export const resume: Route = async (call) => {
  const { runs } = await bodyOf<{ runs: string[] }>(call, fields({ runs: listOf(TEXT) }, "runs"));
  return give(call, { to: "resume", runs, by: personAtDashboard(call.runtime) });
};

async function bodyOf<Body>({ request, runtime }: Call, schema: Schema): Promise<Body> {
  // With an admin token, only its holder gets this far.
  const isPerson = (await runtime.adminToken.lock()) || bearsKey(request, runtime.settings.home);
  if (!isPerson) throw new HttpError(403, "forbidden", NO_KEY);
  return checked<Body>(schema, await readJsonBody(request), "The body");
}

async function give({ runtime }: Call, order: Order): Promise<Begun> {
  const refusal = "seen" in order && (await (await runtime.landings()).tasks.refuseUnseen(order.seen));
  return accepted(refusal || (await sendDeputy(order, runtime.settings)));
}
