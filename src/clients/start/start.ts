import { randomUUID } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clip, quote, tail } from "../../base/text.ts";
import type { RunCommand, Stream } from "../../process/command.ts";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Call, Client } from "./client.ts";
import { CLIENTS, clientOf } from "./clients.ts";
import { cannotStart, weighed } from "./endings.ts";
import { type Payment, type Place, paymentFor } from "./payer.ts";
import type { AgentEnding, AgentRequest, AgentResult, AgentWatcher } from "./request.ts";

const ANSWER_MS = 120_000;
const START_ERRORS = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ENOEXEC", "E2BIG"];
const KEPT_ERRORS = 8000;
const MOST_DENIALS = 20;
const LONGEST_DENIAL = 300;

interface How {
  runCommand: RunCommand;
  signal: AbortSignal;
  timeoutMs: number;
  watcher: AgentWatcher;
  /** The server's whole environment, of which the agent gets only its own keys. */
  ownEnv: NodeJS.ProcessEnv;
}

/** Runs an agent until it exits or is ended, and with it all that it started. */
export async function startAgent(request: AgentRequest, how: How): Promise<AgentResult> {
  const { profile } = request;
  const client = clientOf(profile);
  if (!client) {
    const ending = cannotStart(`This release of Stepgate has no client ${quote(String(profile.client))}.`);
    return { ending, hasAnswered: false, call: { client: profile.client, durationMs: 0 } };
  }
  const startedAt = performance.now();
  const files: string[] = [];
  const early = new AbortController();
  const hand = (name: string, content: string): string => {
    const file = join(request.scratch(), `${randomUUID()}-${name}`);
    files.push(file);
    writeFileSync(file, content, { mode: 0o600 });
    return file;
  };
  try {
    const call = await client.prepare(request, {
      watcher: how.watcher,
      hand,
      ask: (args) =>
        outputOf(
          [client.programOf(profile), ...args],
          { ...request, env: environmentFor(client, request, how.ownEnv) },
          how,
        ),
      end: (ending) => early.abort(ending),
    });
    const [ended, hasAnswered] = [await run(client, call, request, how, early.signal), call.hasAnswered()];
    const ending = weighed(ended, hasAnswered);
    // The client or its service may have refused the shape. The prompt has it too, and it costs nothing to find out.
    if (request.shape && !hasAnswered && ending.kind === "blocked" && ending.obstacle.cause === "no_answer")
      return await startAgent({ ...request, shape: undefined, strictShape: undefined }, how);
    const { denied = [], ...facts } = call.facts();
    const told = {
      client: profile.client,
      ...facts,
      model: facts.model ?? profile.model,
      denied: denied.length > 0 ? shortList(denied) : undefined,
    };
    const known = Object.fromEntries(Object.entries(told).filter(([, value]) => value !== undefined));
    return { ending, hasAnswered, call: { ...known, durationMs: Math.round(performance.now() - startedAt) } };
  } finally {
    for (const file of files) rmSync(file, { force: true });
  }
}

/** Undefined if the program cannot start. That is reported when it is started for its work. */
async function outputOf(
  command: [string, ...string[]],
  { cwd, env }: Place,
  { runCommand, signal }: How,
): Promise<string | undefined> {
  let printed = "";
  const onOutput = (chunk: string, stream: Stream): void => {
    if (stream === "stdout") printed += chunk;
  };
  return runCommand(command, { cwd, env, signal, timeoutMs: ANSWER_MS, endChildren: true, onOutput }).then(
    () => printed,
    (error) => (signal.aborted || hasCode(error, ...START_ERRORS) ? undefined : Promise.reject(error)),
  );
}

/** The reason of `early` is the ending that the call has chosen. */
async function run(
  client: Client,
  call: Call,
  request: AgentRequest,
  how: How,
  early: AbortSignal,
): Promise<AgentEnding> {
  const { profile, cwd } = request;
  const program = client.programOf(profile);
  let errors = "";
  try {
    const { env, notice } = await paymentOf(request, how, { onlyToChoose: true });
    if (notice) how.watcher.show(`${notice}\n`);
    const { exitCode, timedOut } = await how.runCommand([program, ...call.args], {
      cwd,
      env: { ...env, ...call.env },
      input: call.input,
      timeoutMs: how.timeoutMs,
      signal: AbortSignal.any([how.signal, early]),
      leavesNothing: true,
      endChildren: true,
      onOutput(chunk, stream) {
        if (stream === "stdout") return call.read(chunk);
        errors = tail(errors + chunk, KEPT_ERRORS);
        call.readErrors?.(chunk);
      },
    });
    return timedOut ? { kind: "timedOut" } : await call.ending(exitCode, errors);
  } catch (error) {
    if (how.signal.aborted) return { kind: "stopped" };
    if (early.aborted) return early.reason;
    if (!hasCode(error, ...START_ERRORS)) throw error;
    if (!existsSync(cwd)) return cannotStart(`The agent's folder, ${cwd}, is not there.`);
    return cannotStart(
      hasCode(error, "ENOENT")
        ? `The program ${quote(program)} was not found. Install it, or put it on the PATH that Stepgate has. If the profile is wrong, start a new run: this one keeps the profile that it began with.`
        : `The program ${quote(program)} cannot be started: ${messageOf(error)}.`,
    );
  }
}

/** The environment that an agent gets, and who then pays for it. Asking its client takes a start of that program. */
export async function paymentOf(
  place: Place,
  how: Pick<How, "runCommand" | "signal" | "ownEnv">,
  { onlyToChoose = false } = {},
): Promise<Payment> {
  const client = clientOf(place.profile);
  const env = client ? environmentFor(client, place, how.ownEnv) : place.env;
  if (!client?.account || (onlyToChoose && !env[client.account.key])) return { env };
  return paymentFor(client.programOf(place.profile), client.account, { ...place, env }, how);
}

/** Stepgate may itself have been started by a client. The new agent is no part of that conversation. */
function environmentFor(client: Client, { profile, env }: Place, ownEnv: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isMarker = (name: string): boolean => [...CLIENTS.values()].some(({ markers }) => markers?.test(name));
  const credentials = Object.entries(ownEnv).filter(
    ([name]) => client.credentials?.test(name) || profile.apiKeys?.includes(name),
  );
  return Object.fromEntries([...Object.entries(env), ...credentials].filter(([name]) => !isMarker(name)));
}

function shortList(denied: string[]): string[] {
  return [...new Set(denied)].slice(0, MOST_DENIALS).map((use) => clip(use, LONGEST_DENIAL));
}
