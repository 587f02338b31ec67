import { unknownStep } from "../../engine/guidance.ts";
import { isRefusal, refuse } from "../../engine/refusal.ts";
import { activeWork, findStep, type RunStatus } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { isAgentWaiting, readLiveOutput } from "../../runtime/work/live.ts";
import { CURSOR_PATTERN } from "../../store/run-store.ts";
import { previewRewind, runCard, runChanges, runDetail } from "../../view/detail.ts";
import { Room } from "../../view/fit.ts";
import { eventsOf, historyPage } from "../../view/history.ts";
import { INCOMPLETE, isInterrupted, runList } from "../../view/listing.ts";
import { withWholeOutput } from "../../view/loops.ts";
import { markdownReport } from "../../view/report.ts";
import { pageOf, STEP_PARTS, type StepPart, statusView } from "../../view/status.ts";
import { Download, fields, load, personAtDashboard, type Route, readQuery, refused } from "./route.ts";

const PAGE_CHARACTERS = 1024 * 1024;
const TEXT = { type: "string" };
const COUNT = { type: "integer", minimum: 0, default: 0 };
const STATUS = "(queued|running|waiting|completed|failed|cancelled)";

const LIST = fields({
  only_incomplete: { type: "boolean" },
  query: TEXT,
  limit: { type: "integer", minimum: 1, maximum: 200, default: 20 },
  cursor: { type: "string", pattern: CURSOR_PATTERN },
  status: { type: "string", pattern: `^${STATUS}(,${STATUS})*$` },
  needs_person: { type: "boolean" },
  workflow: TEXT,
  cwd: TEXT,
});
type ListQuery = { limit: number } & Partial<
  Record<"only_incomplete" | "needs_person", boolean> &
    Record<"query" | "cursor" | "status" | "workflow" | "cwd", string>
>;

export const listRuns: Route = async ({ runtime, query: given, isAlive }) => {
  const { only_incomplete, status, needs_person, limit, cursor, ...texts } = readQuery<ListQuery>(LIST, given);
  const named = status?.split(",") as RunStatus[] | undefined;
  const statuses = only_incomplete ? INCOMPLETE.filter((each) => named?.includes(each) ?? true) : named;
  const listing = await runtime.store.list({ ...texts, statuses, needsPerson: needs_person }, { limit, cursor });
  return { ...runList(listing, isAlive), runs: listing.runs.map((summary) => runCard(summary, isAlive)) };
};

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
  const [proxy] = call.runtime.settings.http.allowedHosts;
  const origin = proxy ? `https://${proxy}` : `http://${call.request.headers.host}`;
  return {
    ...runDetail(run, await historyPage(call.runtime.store, run, after), call.isAlive, cursor),
    dashboard: `${origin}/#/runs/${run.id}`,
    ...(step && pageOf(run, withWholeOutput(run, step), part, offset, PAGE_CHARACTERS)),
  };
};

const CHANGES = fields({ after: COUNT });

export const readChanges: Route = async (call) => {
  const { after } = readQuery<{ after: number }>(CHANGES, call.query);
  const run = await load(call);
  return runChanges(run, await historyPage(call.runtime.store, run, after), call.isAlive);
};

const EVENT = fields({ revision: { type: "integer", minimum: 1 }, index: COUNT }, "revision");

export const readEvent: Route = async (call) => {
  const { revision, index } = readQuery<Record<"revision" | "index", number>>(EVENT, call.query);
  const { id } = await load(call);
  const [record] = await call.runtime.store.history(id, revision - 1, 1);
  const event = record?.events[index];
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
    output: claim && (await readLiveOutput(store, run.id, claim)),
  };
};

const REWIND = fields({ to_step_id: TEXT }, "to_step_id");

export const readRewind: Route = async (call) => {
  const { to_step_id } = readQuery<{ to_step_id: string }>(REWIND, call.query);
  const preview = previewRewind(await load(call), to_step_id, personAtDashboard(call.runtime));
  if (isRefusal(preview)) throw refused(preview);
  return preview;
};

const EXPORT = fields({ format: { enum: ["json", "markdown"], default: "json" } });

export const exportRun: Route = async (call) => {
  const { format } = readQuery<{ format: "json" | "markdown" }>(EXPORT, call.query);
  const run = await load(call);
  const history = await eventsOf(call.runtime.store, run);
  if (format === "markdown") return new Download(`${run.id}.md`, "text/markdown", markdownReport(run, history));
  const status = statusView(run, new Room(Infinity, Infinity), isInterrupted(summarize(run), call.isAlive));
  return new Download(`${run.id}.json`, "application/json", JSON.stringify({ ...status, history }, null, 2));
};
