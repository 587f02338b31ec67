// Starts an agent for a step or a block, within its budgets, and records what it spent.
import { existsSync } from "node:fs";
import type { Json } from "../../base/json.ts";
import { listNames, quote } from "../../base/text.ts";
import type { AgentEnding, AgentRequest, AgentResult, AgentWatcher } from "../../clients/start/request.ts";
import { startAgent } from "../../clients/start/start.ts";
import { type AgentCall, conversationAfter, type Obstacle, type Profile } from "../../engine/agents.ts";
import { againstMoney, exhausted, type Pool, shareOfMoney } from "../../engine/budget.ts";
import { messageOf } from "../../support/errors.ts";
import { ensureScratch } from "../../support/scratch.ts";
import { checkSize } from "../../workflow/limits.ts";
import { credentialsOf, restoreProfile } from "../masking.ts";
import type { Assignment } from "../work/assignment.ts";
import { cachesOfAgent, environmentOfAgents, inFolderOf } from "../work/command-env.ts";
import { insist } from "../work/insist.ts";
import { againstServers, serversOf } from "./gateway.ts";
import { noteUse } from "./meter.ts";
import { poolsOf } from "./pools.ts";
import { withOwnScript } from "./scripts.ts";

const METER_EVERY_MS = 1000;
const MAY_BE_OF_CONVERSATION = new Set<Obstacle["cause"]>(["bad_request", "no_answer"]);
const CARRY_ON = "You were paused for a moment. Carry on, and end as you were told to.";

export interface Commission extends Pick<AgentRequest, "conversation" | "shape" | "strictShape"> {
  agent: string;
  isReadOnly?: boolean;
  /** Commands that it may run, besides the project's. */
  commands?: string[];
  /** Undefined if the work makes no sense outside its conversation. */
  prompt(isContinued: boolean): string | undefined;
}

export interface Called {
  ending: AgentEnding & { kind: "replied" | "failed" | "blocked" };
  calls: AgentCall[];
}

/** Throws once the assignment's signal has stopped it. */
export async function callAgent(assignment: Assignment, commission: Commission): Promise<Called> {
  const { run, work, settings, signal } = assignment;
  const { agent } = commission;
  const calls: AgentCall[] = [];
  const failed = (reason: string): Called => ({ ending: { kind: "failed", reason }, calls });
  const blocked = (obstacle: Obstacle): Called => ({ ending: { kind: "blocked", obstacle }, calls });
  const profiles = run.plan.agents ?? {};
  if (!Object.hasOwn(profiles, agent))
    return failed(`There is no agent ${quote(agent)}, only ${listNames(Object.keys(profiles))}.`);
  const profile = withOwnScript(restoreProfile(profiles[agent] as Profile, settings.secrets));
  const missing = existsSync(run.cwd) ? await againstServers(profile, settings) : `The folder ${run.cwd} is gone.`;
  if (missing) return blocked({ cause: "cannot_start", reason: missing });

  let { conversation } = commission;
  let prompt = commission.prompt(conversation !== undefined);
  while (prompt !== undefined) {
    const pools = await poolsOf(assignment, run);
    const [spent, mostUsd] = [exhausted(pools, new Date().toISOString()), shareOfMoney(pools)];
    const uncosted = mostUsd !== undefined && againstMoney({ ...run.plan, steps: [] }, agent);
    if (spent) return blocked(spent);
    if (uncosted) return failed(uncosted);
    const usedMs = calls.reduce((total, { durationMs }) => total + durationMs, work.agentMs ?? 0);
    const request = requestOf(assignment, commission, { profile, prompt, conversation, mostUsd });
    const leftMs = profile.timeoutSeconds * 1000 - usedMs;
    const { ending, call, hasAnswered } = await metered(assignment, agent, request, pools, leftMs);
    calls.push(call);
    await record(assignment, call);
    signal.throwIfAborted();
    if (ending.kind === "timedOut") {
      const reason = `The agent timed out after ${profile.timeoutSeconds} s`;
      return hasAnswered
        ? failed(`${reason}.`)
        : blocked({ cause: "no_answer", reason: `${reason}, with no answer from its model.` });
    }
    const afresh = conversation && commission.prompt(false);
    // The service may refuse only this conversation, as when it is too long. A new one shows whether that is so.
    const isRefused = !hasAnswered && ending.kind === "blocked" && MAY_BE_OF_CONVERSATION.has(ending.obstacle.cause);
    if (ending.kind === "conversationLost" || (isRefused && afresh)) {
      [conversation, prompt] = [undefined, afresh];
    } else if (ending.kind === "stopped" || ending.kind === "outOfMoney") {
      // If the whole budget is spent, the next round blocks. If only this agent's share was, it carries on.
      conversation = conversationAfter(conversation, call);
      if (conversation) prompt = CARRY_ON;
    } else return { ending, calls };
  }
  return failed("The client no longer has the conversation that was to be continued.");
}

function requestOf(
  { run, work, settings }: Assignment,
  { shape, strictShape, isReadOnly = false, commands = [] }: Commission,
  particulars: Pick<AgentRequest, "profile" | "prompt" | "conversation" | "mostUsd">,
): AgentRequest {
  const { profile } = particulars;
  const names = { RUN_ID: run.id, STEP_ID: work.plan.id, STEPGATE_AGENT: `${run.id}/${work.plan.id}` };
  return {
    ...particulars,
    shape,
    strictShape,
    isReadOnly: isReadOnly || profile.readOnly === true,
    commands: [...new Set([...(profile.commands ?? []), ...commands])],
    servers: serversOf(profile, settings),
    cwd: run.cwd,
    env: { ...cachesOfAgent(run), ...inFolderOf(run, environmentOfAgents(settings)), ...names },
    scratch: () => ensureScratch(settings, run.id),
  };
}

/** One call, which is stopped once it has used up the tokens or the minutes. */
async function metered(
  assignment: Assignment,
  agent: string,
  request: AgentRequest,
  pools: Pool[],
  timeoutMs: number,
): Promise<AgentResult & { call: AgentCall }> {
  const { run, work, claim, store, runs, settings, log, signal, runCommand, live, progress } = assignment;
  const { address, ticket } = work;
  const warn = (error: unknown): void => log.warn(messageOf(error));
  const stop = new AbortController();
  let tokens = 0;
  const watcher: AgentWatcher = {
    show: (text) => live.add(text, "stdout"),
    onSession: (session) =>
      void runs
        .submit(run.id, { type: "noteSession", address, ticket, agent, client: request.profile.client, session })
        .catch(warn),
    onTokens(soFar) {
      tokens = soFar;
    },
  };
  const measure = async (): Promise<void> => {
    // A full disk must not keep a budget from stopping the agent.
    noteUse(store, run.id, claim, { agent, client: request.profile.client, tokens: tokens || undefined }).catch(
      () => {},
    );
    if (pools.length > 0 && exhausted(await poolsOf(assignment, run), new Date().toISOString(), { tokens }))
      stop.abort();
  };
  const onAbort = (): void => stop.abort();
  const credentials = await credentialsOf(run, settings);
  signal.throwIfAborted();
  const meter = setInterval(() => measure().catch(warn), METER_EVERY_MS);
  signal.addEventListener("abort", onAbort);
  progress(`Running ${work.plan.id} in ${agent}`);
  try {
    const how = { runCommand, signal: stop.signal, timeoutMs: Math.max(1, timeoutMs), watcher, ownEnv: settings.env };
    const { ending, hasAnswered, call } = await startAgent(request, how);
    // The session is kept only if the model answered, so that an empty conversation never replaces a useful one.
    const { session, ...facts } = call;
    return {
      ending: ending.kind === "replied" && overLimit(ending.reply) ? ending : credentials.mask(ending as never),
      hasAnswered,
      call: { agent, ...credentials.mask(facts), ...(hasAnswered && { session }) },
    };
  } finally {
    clearInterval(meter);
    signal.removeEventListener("abort", onAbort);
  }
}

export function overLimit(output: Json): string | undefined {
  try {
    checkSize(output, "outputBytes");
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function record(assignment: Assignment, call: AgentCall): Promise<void> {
  const { run, work, runs, signal } = assignment;
  const { address, ticket } = work;
  await insist(signal, () => runs.submit(run.id, { type: "recordCall", address, ticket, call }));
  const root = run.parent?.root;
  if (root) await insist(signal, () => runs.submit(root, { type: "chargeChild", child: run.id, call }));
}
