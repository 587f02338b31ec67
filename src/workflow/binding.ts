// Fills in each `use` and each agent of a workflow from the project, once, so that editing the project never changes a run under way.
import { dirname } from "node:path";
import { quote } from "../base/text.ts";
import type { Profile } from "../engine/agents.ts";
import {
  agentNamedBy,
  allSteps,
  type Check,
  type FileEntry,
  gateEntriesOf,
  mapSteps,
  type PlanStep,
} from "../engine/plan.ts";
import { hasTestsGate } from "../engine/tests.ts";
import { relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { bindAgents } from "./bind-agents.ts";
import { adviceOn, giversFor, unbound } from "./givers.ts";
import { withClients } from "./profiles.ts";
import { findProjectFile, type Names } from "./project-file.ts";
import { suiteOf } from "./suite.ts";
import type { Workflow } from "./workflow.ts";

/** For a run in `cwd`. Throws `UnboundName`, saying what to write where. */
export async function bindToProject(
  workflow: Workflow,
  settings: Settings,
  cwd = defaultFolderOf(workflow, settings),
  standIn?: string,
): Promise<Workflow> {
  const named = await bindNames(workflow, settings, cwd);
  const suite = hasTestsGate(named.plan) ? await suiteOf(named.plan, cwd, settings) : undefined;
  const bound = suite ? { ...named, plan: { ...named.plan, suite } } : named;
  if (standIn === undefined && !allSteps(bound.plan).some(agentNamedBy)) return bound;
  const listed = (await giversFor(cwd, settings))[0]?.ownAgents;
  return { ...bound, plan: bindAgents(bound.plan, await profilesFor(cwd, settings), standIn, listed) };
}

/** Every agent that can be started here. */
export async function profilesFor(cwd: string, settings: Settings): Promise<Record<string, Profile>> {
  const givers = await giversFor(cwd, settings);
  const commands = Object.values<string>(Object.assign({}, ...givers.toReversed().map((giver) => giver.commands)));
  const file = findProjectFile(settings);
  const entries = Object.entries(givers[0]?.agents ?? withClients({})).map(([name, profile]) => [
    name,
    { ...profile, ...(profile.client && { commands }), ...(profile.command && { folder: file && dirname(file) }) },
  ]);
  return Object.fromEntries(entries);
}

async function bindNames(workflow: Workflow, settings: Settings, cwd: string): Promise<Workflow> {
  if (!allSteps(workflow.plan).some(namesAnything)) return workflow;
  const givers = await giversFor(cwd, settings);
  const missing = new Set<string>();
  const find = <Kind extends keyof Names>(
    kind: Kind,
    name: string,
  ): { value?: Names[Kind][string]; folder?: string; kinds?: string[] } => {
    const giver = givers.find((each) => Object.hasOwn(each[kind], name));
    if (!giver) missing.add(adviceOn(kind, name, givers));
    const folder = giver && relativeWithSlashes(cwd, giver.folder);
    return {
      value: giver?.[kind][name] as Names[Kind][string] | undefined,
      folder: folder || undefined,
      kinds: giver?.kinds,
    };
  };
  const bindCheck = (check: string | Check): string | Check => {
    if (typeof check === "string" || check.use === undefined) return check;
    const { value = "", folder } = find("commands", check.use);
    return { ...check, run: value, folder };
  };
  const bindFiles = (entry: FileEntry): FileEntry => {
    if (typeof entry === "string") return entry;
    const { value = [], folder, kinds } = find("files", entry.use);
    return { ...entry, globs: value, folder, guessedFor: kinds };
  };
  const steps = mapSteps(workflow.plan.steps, ({ verify, protect, recheck, ...step }) => ({
    ...step,
    verify: verify && { ...verify, commands: verify.commands.map(bindCheck) },
    protect: protect?.map(bindFiles),
    recheck: recheck?.map(bindFiles),
  }));
  if (missing.size === 0) return { ...workflow, plan: { ...workflow.plan, steps } };
  throw unbound(quote(workflow.plan.name), missing, settings);
}

export async function hasTests(settings: Settings): Promise<boolean> {
  return (await giversFor(settings.cwd, settings)).some(({ commands, lacksTests }) => commands.test && !lacksTests);
}

/** Where a workflow's runs work unless they are told otherwise. */
export function defaultFolderOf({ folder }: Workflow, { cwd }: Settings): string {
  return folder ?? cwd;
}

function namesAnything(step: PlanStep): boolean {
  return gateEntriesOf(step).some((entry) => typeof entry !== "string" && entry.use);
}
