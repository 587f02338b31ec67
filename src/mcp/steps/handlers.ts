import type { Json, JsonObject } from "../../base/json.ts";
import { unknownStep } from "../../engine/guidance.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { findStep, type Run } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { type Receipt, refusalOf } from "../../runtime/receipt.ts";
import type { Report, Runtime } from "../../runtime/runtime.ts";
import { Room } from "../../view/fit.ts";
import { INCOMPLETE, isInterrupted, runList } from "../../view/listing.ts";
import { agentSteps } from "../../view/next.ts";
import { pageOf, type StepPart, statusView, stepRow } from "../../view/status.ts";
import { checkDepth } from "../../workflow/limits.ts";
import { readArguments } from "../arguments.ts";
import type { CallContext, ToolResult } from "../tool.ts";
import { stepWorkflows } from "./prompts.ts";
import { positionReply, reply, waitsForPerson } from "./replies.ts";
import { STEP_TOOLS, type StepToolName } from "./tools.ts";

const AGENT = { kind: "agent" } as const;
const REMEMBERED_RUNS = 1000;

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
  /** The runs that an agent was told to wait on, and how far each had got. */
  readonly #toldToWait = new Map<string, number>();

  constructor(runtime: Runtime, dashboardUrl: () => Promise<string | undefined>) {
    this.#runtime = runtime;
    this.#dashboardUrl = dashboardUrl;
  }

  async call(name: StepToolName, given: Record<string, unknown>, context: CallContext): Promise<ToolResult> {
    const refused = async (refusal: Refusal): Promise<ToolResult> => {
      const known =
        typeof given.run_id === "string" ? await this.#runtime.read(given.run_id).catch(() => undefined) : undefined;
      return this.#position({ run: known?.run, refusal });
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
      return this.#position(await this.#runtime.start(source, { ...details, agentCwd }, context), true);
    const named = await stepWorkflows(this.#runtime.library);
    const names = named.map(({ plan }) => plan.name).sort();
    const message = `Give exactly one of workflow, path and yaml. Named workflows: ${names.join(", ")}.`;
    return this.#position({ refusal: refuse("invalid_arguments", message) });
  }

  async report_step_result(args: Arguments["report_step_result"], context: CallContext): Promise<ToolResult> {
    const { run_id, step_id: step, output, status, ticket, next_step_id: next, cwd, agent_cwd: agentCwd } = args;
    const report = { step, output, status, ticket, next, cwd, agentCwd, client: context.client };
    return this.#position(await this.#runtime.report(run_id, report, context));
  }

  async get_run_status(args: Arguments["get_run_status"], context: CallContext): Promise<ToolResult> {
    const result = await this.#readAfterWaiting(args, context);
    if (result.refusal) return this.#position(result);
    const { run } = result;
    const step = args.step_id ? findStep(run, args.step_id) : undefined;
    if (args.step_id && !step) return this.#position({ run, refusal: unknownStep(run, args.step_id) });

    const dashboard = await this.#linkIf(waitsForPerson(run), run);
    const interrupted = isInterrupted(summarize(run), (owner) => this.#runtime.isAlive(owner));
    this.#noteWhatWasTold(run);
    if (!step) return reply((room) => ({ ...statusView(run, room, interrupted, Number(args.cursor ?? 0)), dashboard }));
    // The step's output gets nearly all of the reply, so the run's status is cut short.
    return reply((room) => ({
      ...statusView(run, new Room(Math.min(room.characters, 400), Math.min(room.rows, 10)), interrupted),
      steps: [stepRow(step)],
      next_cursor: undefined,
      dashboard,
      ...pageOf(step, args.part, args.offset, Math.max(room.characters - 1000, 100)),
    }));
  }

  async list_runs({ only_incomplete, query, limit, cursor }: Arguments["list_runs"]): Promise<ToolResult> {
    const listing = await this.#runtime.store.list(
      { statuses: only_incomplete ? INCOMPLETE : undefined, query },
      { limit, cursor },
    );
    return reply((room) => runList(listing, (owner) => this.#runtime.isAlive(owner), room.rows));
  }

  async rewind({ run_id, to_step_id: to, reason }: Arguments["rewind"], context: CallContext): Promise<ToolResult> {
    return this.#position(await this.#runtime.send(run_id, { type: "rewind", by: AGENT, to, reason }, context));
  }

  async cancel_run({ run_id, reason }: Arguments["cancel_run"]): Promise<ToolResult> {
    return this.#position(await this.#runtime.send(run_id, { type: "cancel", by: AGENT, reason }));
  }

  async #readAfterWaiting(
    { run_id: id, wait_seconds }: Arguments["get_run_status"],
    { signal }: CallContext,
  ): Promise<Receipt> {
    const result = await this.#runtime.pickUp(id);
    if (result.refusal || !wait_seconds || result.run.phase === "completed") return result;
    // What the agent came to wait for may have happened while it was on its way.
    const alreadyChanged = (this.#toldToWait.get(id) ?? Infinity) < result.run.changes;
    return alreadyChanged ? result : this.#runtime.awaitChange(result.run, { signal, timeoutMs: wait_seconds * 1000 });
  }

  #noteWhatWasTold(run: Run): void {
    this.#toldToWait.delete(run.id);
    if (run.phase !== "running" || agentSteps(run).length > 0) return;
    if (this.#toldToWait.size >= REMEMBERED_RUNS) this.#toldToWait.clear();
    this.#toldToWait.set(run.id, run.changes);
  }

  async #position(result: Receipt, isNew = false): Promise<ToolResult> {
    const { run, refusal } = result;
    if (run) this.#noteWhatWasTold(run);
    // A refusal may quote a document or an argument, and neither has been masked.
    const { secrets } = this.#runtime.settings;
    const masked = refusal ? { run, refusal: refuse(refusal.code, secrets.maskText(refusal.message)) } : result;
    return positionReply(masked, {
      cwd: isNew ? run?.cwd : undefined,
      dashboard: run && (await this.#linkIf(isNew || waitsForPerson(run), run)),
    });
  }

  async #linkIf(wanted: boolean, { id }: Run): Promise<string | undefined> {
    const url = wanted ? await this.#dashboardUrl() : undefined;
    return url && `${url}/#/runs/${id}`;
  }
}
