// What a person is told, before any agent starts, of who will pay for it.
import { paymentOf } from "../../clients/start/start.ts";
import { agentNamedBy, allSteps } from "../../engine/plan.ts";
import type { Origin } from "../../engine/run.ts";
import { runCommand } from "../../process/command.ts";
import type { Settings } from "../../support/settings.ts";
import { restoreProfile } from "../masking.ts";
import { environmentOfAgents } from "../work/command-env.ts";

/** A line for each way of paying. */
export async function payersOf(runs: Pick<Origin, "plan" | "unattended">[], settings: Settings): Promise<string[]> {
  const used = runs.flatMap(({ plan, unattended }) =>
    [unattended?.agent, ...allSteps(plan).map(agentNamedBy)].flatMap((name) => (name && plan.agents?.[name]) || []),
  );
  const profiles = new Map(used.map((each) => [JSON.stringify([each.client, each.pays, each.args]), each]));
  const how = { runCommand, signal: new AbortController().signal, ownEnv: settings.env };
  // A run's own folder is not made yet.
  const place = { cwd: settings.cwd, env: environmentOfAgents(settings) };
  const payments = await Promise.all(
    [...profiles.values()].map((each) => paymentOf({ ...place, profile: restoreProfile(each, settings.secrets) }, how)),
  );
  return [...new Set(payments.flatMap(({ notice }) => notice ?? []))];
}
