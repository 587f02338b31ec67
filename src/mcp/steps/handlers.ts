import { LRUCache } from "lru-cache";
import type { Json, JsonObject } from "../../base/json.ts";
import { unknownStep } from "../../engine/guidance.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { AGENT, findNear, needsPerson, type Run, stepsOfStages } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { type Receipt, refusalOf } from "../../runtime/receipt.ts";
import type { Report, Runtime } from "../../runtime/runtime.ts";
import { Room } from "../../view/fit.ts";
import { INCOMPLETE, runList } from "../../view/listing.ts";
import { isInterrupted } from "../../view/liveness.ts";
import { withWholeOutput } from "../../view/loops.ts";
import { agentSteps } from "../../view/next.ts";
import { pageOf, type StepPart, statusView, stepRow } from "../../view/status.ts";
import { listedInfo } from "../../view/workflow-info.ts";
import { checkDepth } from "../../workflow/limits.ts";
import { listWorkflows } from "../../workflow/listing.ts";
import { readArguments } from "../arguments.ts";
import type { CallContext, ToolResult } from "../tool.ts";
import { Replies, refusalReply, reply } from "./replies.ts";
import { STEP_TOOLS, type StepToolName } from "./tools.ts";

interface Arguments {
  start_workflow: {
    workflow?: string;
    path?: string;
    yaml?: string;
    inputs?: JsonObject;
    title?: string;
    cwd?: string;
    agent_cwd?: string;
  };
  report_step_result: {
    run_id: string;
    step_id: string;
    output: Json;
    status: Report["status"];
    next_step_id?: string;
    ticket?: number;
    cwd?: string;
    agent_cwd?: string;
  };
  get_run_status: {
    run_id: string;
    wait_seconds?: number;
    step_id?: string;
    part: StepPart;
    offset: number;
    cursor?: string;
  };
  list_runs: { only_incomplete: boolean; query?: string; limit: number; cursor?: string };
  rewind: { run_id: string; to_step_id: string; reason?: string };
  cancel_run: { run_id: string; reason: string };
}

type Handlers = { [Name in StepToolName]: (args: Arguments[Name], context: CallContext) => Promise<ToolResult> };

export class StepHandlers implements Handlers {
  readonly #runtime: Runtime;
  readonly #dashboardUrl: () => Promise<string | undefined>;
  readonly #replies: Replies;
  /** The runs that an agent was told to wait on, and how far each had got. */
  readonly #toldToWait = new LRUCache<string, number>({ max: 1000 });

  constructor(runtime: Runtime, dashboardUrl: () => Promise<string | undefined>) {
    this.#runtime = runtime;
    this.#dashboardUrl = dashboardUrl;
    this.#replies = new Replies(runtime.settings.replies === "brief");
  }

  async call(name: StepToolName, given: Record<string, unknown>, context: CallContext): Promise<ToolResult> {
    const refused = async (refusal: Refusal): Promise<ToolResult> => {
      const known =
        typeof given.run_id === "string" ? await this.#runtime.read(given.run_id).catch(() => undefined) : undefined;
      return this.#position({ run: known?.run, refusal }, context);
    };
    try {
      for (const value of Object.values(given)) checkDepth(value);
      const { args, problem } = readArguments(STEP_TOOLS[name].inputSchema, given);
      if (problem) return refused(refuse("invalid_arguments", `${problem} Call ${name} again with that mended.`));
      return await this[name](args as never, context);
    } catch (error) {
      return refused(refusalOf(error));
    }
  }

  async start_workflow(
    { workflow, path, yaml, agent_cwd: agentCwd, ...details }: Arguments["start_workflow"],
    context: CallContext,
  ): Promise<ToolResult> {
    const [source, other] = [workflow && { name: workflow }, path && { path }, yaml && { yaml }].filter(Boolean);
    if (source && !other)
      return this.#position(await this.#runtime.start(source, { ...details, agentCwd }, context), context, true);
    const { library, settings } = this.#runtime;
    const named = (await listWorkflows(library, settings)).listed.filter(
      ({ workflow }) => workflow.plan.kind === "steps",
    );
    const names = named.map(({ workflow }) => workflow.plan.name).join(", ");
    const message = `Nothing was started. Give exactly one of workflow, path and yaml. Named workflows: ${names}.`;
    return refusalReply(refuse("invalid_arguments", settings.secrets.maskText(message)), (room) => ({
      workflows: named.slice(0, room.rows).map((each) => room.cut(settings.secrets.mask(listedInfo(each) as Json))),
    }));
  }

  async report_step_result(args: Arguments["report_step_result"], context: CallContext): Promise<ToolResult> {
    const { run_id, step_id: step, output, status, ticket, next_step_id: next, cwd, agent_cwd: agentCwd } = args;
    const report = { step, output, status, ticket, next, cwd, agentCwd, client: context.client };
    return this.#position(await this.#runtime.report(run_id, report, context), context);
  }

  async get_run_status(args: Arguments["get_run_status"], context: CallContext): Promise<ToolResult> {
    const result = await this.#readAfterWaiting(args, context);
    if (result.refusal) return this.#position(result, context);
    const { run } = result;
    const found = args.step_id ? findNear(run, args.step_id, stepsOfStages(run, run.stage)[0]?.plan) : undefined;
    if (args.step_id && !found) return this.#position({ run, refusal: unknownStep(run, args.step_id) }, context);

    const dashboard = await this.#linkIf(needsPerson(run), run);
    const interrupted = isInterrupted(summarize(run), this.#runtime.isAlive);
    this.#noteWhatWasTold(run);
    const asked = { interrupted, first: Number(args.cursor ?? 0), waited: Boolean(args.wait_seconds) };
    if (!found) return this.#replies.status(run, asked, { dashboard }, context);
    const step = withWholeOutput(run, found);
    // The step's output gets nearly all of the reply, so the run's status is cut short.
    return reply((room) => ({
      ...statusView(run, new Room(Math.min(room.characters, 400), Math.min(room.rows, 10)), interrupted),
      steps: [stepRow(step)],
      next_cursor: undefined,
      dashboard,
      ...pageOf(run, step, args.part, args.offset, Math.max(room.characters - 1000, 100)),
    }));
  }

  async list_runs({ only_incomplete, query, limit, cursor }: Arguments["list_runs"]): Promise<ToolResult> {
    const listing = await this.#runtime.store.list(
      { statuses: only_incomplete ? INCOMPLETE : undefined, query },
      { limit, cursor },
    );
    return reply((room) => runList(listing, this.#runtime.isAlive, room.rows));
  }

  async rewind({ run_id, to_step_id: to, reason }: Arguments["rewind"], context: CallContext): Promise<ToolResult> {
    return this.#position(
      await this.#runtime.send(run_id, { type: "rewind", by: AGENT, to, reason }, context),
      context,
    );
  }

  async cancel_run({ run_id, reason }: Arguments["cancel_run"], context: CallContext): Promise<ToolResult> {
    return this.#position(await this.#runtime.send(run_id, { type: "cancel", by: AGENT, reason }), context);
  }

  async #readAfterWaiting(
    { run_id: id, wait_seconds }: Arguments["get_run_status"],
    { signal }: CallContext,
  ): Promise<Receipt> {
    const result = await this.#runtime.pickUp(id);
    if (result.refusal || !wait_seconds || result.run.phase === "completed") return result;
    // The change may have come between the reply that told the agent to wait and this call.
    const alreadyChanged = (this.#toldToWait.get(id) ?? Infinity) < result.run.changeCount;
    return alreadyChanged ? result : this.#runtime.awaitChange(result.run, { signal, timeoutMs: wait_seconds * 1000 });
  }

  #noteWhatWasTold(run: Run): void {
    this.#toldToWait.delete(run.id);
    if (run.phase !== "running" || agentSteps(run).length > 0) return;
    this.#toldToWait.set(run.id, run.changeCount);
  }

  async #position(result: Receipt, context: CallContext, isNew = false): Promise<ToolResult> {
    const { run, refusal } = result;
    if (run) this.#noteWhatWasTold(run);
    // A refusal may quote a document or an argument, and neither has been masked.
    const { secrets } = this.#runtime.settings;
    const masked = refusal ? { run, refusal: { ...refusal, message: secrets.maskText(refusal.message) } } : result;
    const dashboard = run && (await this.#linkIf(isNew || needsPerson(run), run));
    return this.#replies.position(masked, { cwd: isNew ? run?.cwd : undefined, dashboard }, context);
  }

  async #linkIf(wanted: boolean, { id }: Run): Promise<string | undefined> {
    const url = wanted ? await this.#dashboardUrl() : undefined;
    return url && `${url}/#/runs/${id}`;
  }
}
