// Who started this process, and what it may therefore do.
import { needsTrustIn, personCommandIn } from "../clients/whose-commands.ts";
import type { Settings, ToolSetName } from "../support/settings.ts";

/** Stepgate, Claude Code and Codex each set one for the commands of their agent. */
const AGENTS_SHELL = ["STEPGATE_AGENT", "CLAUDECODE", "CODEX_THREAD_ID"];

export function isAgentsShell({ env }: Settings): boolean {
  return AGENTS_SHELL.some((name) => env[name]);
}

/** A started agent knows its run's id. Neither it nor the tests that it writes may use that as a person would. */
export function mayActAsPerson({ startedFor, isInCheck }: Settings): boolean {
  return !startedFor && !isInCheck;
}

/** Why this process may not run `stepgate` with these arguments. */
export async function againstCommand(args: string[], settings: Settings): Promise<string | undefined> {
  if (mayActAsPerson(settings)) return undefined;
  const { startedFor, isInCheck } = settings;
  const isUntrusted =
    needsTrustIn(args) && (isInCheck || !(await (await import("../workflow/trust.ts")).areTestsTrusted(settings)));
  const command = isUntrusted
    ? args.filter((word, at) => at === 0 || word === "--tests").join(" ")
    : personCommandIn(args);
  const who = isInCheck
    ? "this is a check that Stepgate runs."
    : `you are the agent that was started for ${startedFor}. If you need a person, report a question.`;
  return command && `\`stepgate ${command}\` is a person's command, and ${who}`;
}

/** A started agent loads the user's settings, and with them this server. It gets no tool that could reach a run. */
export function toolSetsFor({ startedFor, tools }: Settings): ToolSetName[] {
  return startedFor ? tools.filter((name) => name === "memory") : tools;
}
