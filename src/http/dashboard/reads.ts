import { unknownStep } from "../../engine/guidance.ts";
import { refuse } from "../../engine/refusal.ts";
import { activeWork, findStep } from "../../engine/run.ts";
import { poolsOf } from "../../runtime/agents/pools.ts";
import { isAgentWaiting, readLiveOutput } from "../../runtime/work/live.ts";
import { eventsIn } from "../../store/older-formats.ts";
import { budgetUse } from "../../view/agents.ts";
import { withFailingChildren } from "../../view/children.ts";
import { runChanges, runDetail } from "../../view/detail.ts";
import { eventsOf, historyPage } from "../../view/history.ts";
import { standstillOf } from "../../view/liveness.ts";
import { withWholeOutput } from "../../view/loops.ts";
import { previewRewind, previewWaiver } from "../../view/previews.ts";
import { markdownReport } from "../../view/report.ts";
import { pageOf, STEP_PARTS, type StepPart, wholeStatus } from "../../view/status.ts";
import { refused } from "../exchange.ts";
import { publicUrlOf } from "../server.ts";
import {
  accepted,
  Download,
  fields,
  load,
  onlyParameter,
  personAtDashboard,
  type Route,
  readQuery,
  TEXT,
} from "./route.ts";

const PAGE_CHARACTERS = 1024 * 1024;
const COUNT = { type: "integer", minimum: 0, default: 0 };

const DETAIL = fields({
  step_id: TEXT,
  part: { enum: STEP_PARTS, default: "output" },
  offset: COUNT,
  cursor: COUNT,
  after: COUNT,
});
type DetailQuery = { step_id?: string; part: StepPart } & Record<"offset" | "cursor" | "after", number>;

export const readRun: Route = async (call) => {
  const { step_id, part, offset, cursor, after } = readQuery<DetailQuery>(DETAIL, call.query);
  const run = await load(call);
  const step = step_id === undefined ? undefined : findStep(run, step_id);
  if (step_id !== undefined && !step) throw refused(unknownStep(run, step_id));
  const origin = publicUrlOf(call.runtime.settings.http) ?? `http://${call.request.headers.host}`;
  const { store } = call.runtime;
  const detail = runDetail(run, await historyPage(store, run, after), call.runtime.isAlive, cursor);
  return {
    ...(await withFailingChildren(store, run, detail)),
    dashboard: `${origin}/#/runs/${run.id}`,
    ...(step && pageOf(run, withWholeOutput(run, step), part, offset, PAGE_CHARACTERS)),
  };
};

const CHANGES = fields({ after: COUNT });

export const readChanges: Route = async (call) => {
  const { after } = readQuery<{ after: number }>(CHANGES, call.query);
  const run = await load(call);
  const { store } = call.runtime;
  return withFailingChildren(store, run, runChanges(run, await historyPage(store, run, after), call.runtime.isAlive));
};

const EVENT = fields({ revision: { type: "integer", minimum: 1 }, index: COUNT }, "revision");

export const readEvent: Route = async (call) => {
  const { revision, index } = readQuery<Record<"revision" | "index", number>>(EVENT, call.query);
  const { id } = await load(call);
  const [record] = await call.runtime.store.history(id, revision - 1, 1);
  const event = record && [...eventsIn(record)][index];
  if (event) return event;
  throw refused(refuse("invalid_arguments", `${id} has no event ${index} in revision ${revision}.`));
};

const LIVE = fields({ step_id: TEXT, item: { type: "integer", minimum: 0 } });

export const readLive: Route = async (call) => {
  const { step_id, item } = readQuery<{ step_id?: string; item?: number }>(LIVE, call.query);
  const { store } = call.runtime;
  const run = await load(call);
  const claim = activeWork(run).find(({ address }) => address.step === step_id && address.item === item)?.claim;
  return {
    agent_waiting: await isAgentWaiting(store, run.id),
    ...standstillOf(run, call.runtime.isAlive),
    budgets: step_id === undefined ? (await poolsOf(call.runtime, run)).map(budgetUse) : undefined,
    output: claim && (await readLiveOutput(store, run.id, claim)),
  };
};

export const readRewind: Route = async (call) => {
  const to_step_id = onlyParameter("to_step_id", call);
  return accepted(previewRewind(await load(call), to_step_id, personAtDashboard(call.runtime)));
};

export const readWaiver: Route = async (call) => {
  const step_id = onlyParameter("step_id", call);
  return accepted(previewWaiver(await load(call), step_id, personAtDashboard(call.runtime)));
};

const EXPORT = fields({ format: { enum: ["json", "markdown"], default: "json" } });

export const exportRun: Route = async (call) => {
  const { format } = readQuery<{ format: "json" | "markdown" }>(EXPORT, call.query);
  const run = await load(call);
  const history = await eventsOf(call.runtime.store, run);
  if (format === "markdown") {
    const report = markdownReport(run, history, await call.runtime.confirmedIn(run));
    return new Download(`${run.id}.md`, "text/markdown", report);
  }
  const status = wholeStatus(run, call.runtime.isAlive);
  return new Download(`${run.id}.json`, "application/json", JSON.stringify({ ...status, history }, null, 2));
};
