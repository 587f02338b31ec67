// What a person is told, before any agent starts, of who will pay for it.
import { paymentOf } from "../../clients/start/start.ts";
import { agentNamedBy, allSteps } from "../../engine/plan.ts";
import type { Origin } from "../../engine/run.ts";
import { runCommand } from "../../process/command.ts";
import type { Settings } from "../../support/settings.ts";
import { restoreProfile } from "../masking.ts";
import { environmentOfAgents } from "../work/command-env.ts";

type Start = Pick<Origin, "plan" | "unattended"> & { server: { cwd: string } };

/** One line for each way of paying. It asks in the user's folder, since the run's clone may not exist yet. */
export async function payersOf(runs: Start[], settings: Settings): Promise<string[]> {
  const used = runs.flatMap(({ plan, unattended, server: { cwd } }) =>
    [unattended?.agent, ...allSteps(plan).map(agentNamedBy)]
      .flatMap((name) => (name && plan.agents?.[name]) || [])
      .map((profile) => ({ cwd, profile })),
  );
  const places = new Map(used.map((place) => [JSON.stringify(place), place]));
  const how = { runCommand, signal: new AbortController().signal, ownEnv: settings.env };
  const env = environmentOfAgents(settings);
  const payments = await Promise.all(
    [...places.values()].map(({ cwd, profile }) =>
      paymentOf({ cwd, env, profile: restoreProfile(profile, settings.secrets) }, how),
    ),
  );
  return [...new Set(payments.flatMap(({ notice }) => notice ?? []))];
}
