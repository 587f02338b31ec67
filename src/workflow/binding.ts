// Fills in each `use` and each agent of a workflow from the project, once, so that editing the project never changes a run under way.
import { dirname, join, relative } from "node:path";
import { didYouMean, quote } from "../base/text.ts";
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
import { isSameRepository } from "../git/repository.ts";
import { messageOf } from "../support/errors.ts";
import { relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { bindAgents } from "./bind-agents.ts";
import { ordinaryNames } from "./ordinary-projects.ts";
import { UnboundName } from "./problems.ts";
import { withClients } from "./profiles.ts";
import { findProjectFile, type Names, PROJECT_FILE, type Project, readProjectFile } from "./project-file.ts";
import { foldersUp, projectTop } from "./project-folders.ts";
import type { Workflow } from "./workflow.ts";

const EXAMPLES = { commands: "make test", files: '["tests/**"]' };

/** Names, and the folder that they belong to. */
export interface Giver extends Names, Partial<Pick<Project, "copy" | "agents">> {
  folder: string;
  /** Its `test` names a script that is still to be written. */
  lacksTests?: boolean;
}

/** For a run in `cwd`. Throws `UnboundName`, saying what to write where. */
export async function bindToProject(
  workflow: Workflow,
  settings: Settings,
  cwd = folderOf(workflow, settings),
  standIn?: string,
): Promise<Workflow> {
  const bound = await bindNames(workflow, settings, cwd);
  if (standIn === undefined && !allSteps(bound.plan).some(agentNamedBy)) return bound;
  return { ...bound, plan: bindAgents(bound.plan, await profilesFor(cwd, settings), standIn) };
}

/** What a run's own worktree needs. The globs of `copy` are from the folder of the project's file. */
export async function setUpFor(
  cwd: string,
  settings: Settings,
): Promise<{ copy: string[]; from: string; setup?: Check }> {
  const givers = await giversFor(cwd, settings);
  const giver = givers.find(({ commands }) => commands.setup);
  const setup = giver && {
    run: giver.commands.setup ?? "",
    folder: relativeWithSlashes(cwd, giver.folder) || undefined,
  };
  return { copy: givers[0]?.copy ?? [], from: givers[0]?.folder ?? cwd, setup };
}

/** Every agent that can be started here. */
async function profilesFor(cwd: string, settings: Settings): Promise<Record<string, Profile>> {
  const givers = await giversFor(cwd, settings);
  const commands = Object.values<string>(Object.assign({}, ...givers.toReversed().map((giver) => giver.commands)));
  const file = findProjectFile(settings);
  const entries = Object.entries(givers[0]?.agents ?? withClients({})).map(([name, profile]) => [
    name,
    profile.client ? { ...profile, commands } : { ...profile, folder: file && dirname(file) },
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
  ): { value?: Names[Kind][string]; folder?: string } => {
    const giver = givers.find((each) => Object.hasOwn(each[kind], name));
    if (!giver) missing.add(adviceOn(kind, name, givers));
    const folder = giver && relativeWithSlashes(cwd, giver.folder);
    return { value: giver?.[kind][name] as Names[Kind][string] | undefined, folder: folder || undefined };
  };
  const bindCheck = (check: string | Check): string | Check => {
    if (typeof check === "string" || check.use === undefined) return check;
    const { value = "", folder } = find("commands", check.use);
    return { ...check, run: value, folder };
  };
  const bindFiles = (entry: FileEntry): FileEntry => {
    if (typeof entry === "string") return entry;
    const { value = [], folder } = find("files", entry.use);
    return { ...entry, globs: value, folder };
  };
  const steps = mapSteps(workflow.plan.steps, ({ verify, protect, recheck, ...step }) => ({
    ...step,
    verify: verify && { ...verify, commands: verify.commands.map(bindCheck) },
    protect: protect?.map(bindFiles),
    recheck: recheck?.map(bindFiles),
  }));
  if (missing.size === 0) return { ...workflow, plan: { ...workflow.plan, steps } };
  const file = findProjectFile(settings) ?? join(projectTop(settings.cwd, settings.home) ?? settings.cwd, PROJECT_FILE);
  throw new UnboundName(
    [
      `${quote(workflow.plan.name)} uses names that this project does not give. Write them in ${file}.`,
      ...missing,
    ].join("\n"),
  );
}

export async function hasTests(settings: Settings): Promise<boolean> {
  return (await giversFor(settings.cwd, settings)).some(({ commands, lacksTests }) => commands.test && !lacksTests);
}

/** Where a workflow's runs work unless they are told otherwise. */
export function folderOf({ folder }: Workflow, { cwd }: Settings): string {
  return folder ?? cwd;
}

/** The nearest ordinary project among these folders. */
export function ordinaryProject(candidates: string[], home: string): Giver | undefined {
  for (const folder of candidates) {
    const names = ordinaryNames(foldersUp(folder, home));
    if (names) return { ...names, folder };
  }
  return undefined;
}

/** The first that has a name gives it. Their folders are in the run's worktree, which may not be the server's. */
async function giversFor(cwd: string, settings: Settings): Promise<Giver[]> {
  const { home } = settings;
  const file = findProjectFile(settings);
  const names = file && (await readProjectFile(file).catch((error) => rethrowFor(file, error)));
  const [own, other] = [projectTop(settings.cwd, home), projectTop(cwd, home)];
  const isElsewhere = own && other && isSameRepository(own, other);
  const written = names
    ? [{ ...names, folder: isElsewhere ? join(other, relative(own, dirname(file))) : dirname(file) }]
    : [];
  const ordinary = ordinaryProject(
    [...written.map(({ folder }) => folder), ...foldersUp(cwd, home), settings.cwd],
    home,
  );
  // In a project of no known kind, only its own file says how the tests are run.
  const fallback = written.map(({ folder }) => ({ folder, commands: {}, files: { "test-setup": [PROJECT_FILE] } }));
  return [...written, ...(ordinary ? [ordinary] : fallback)];
}

function rethrowFor(file: string, error: unknown): never {
  throw new UnboundName(`${file} does not load:\n${messageOf(error)}`);
}

function namesAnything(step: PlanStep): boolean {
  return gateEntriesOf(step).some((entry) => typeof entry !== "string" && entry.use);
}

function adviceOn(kind: keyof Names, name: string, givers: Giver[]): string {
  const known = givers.flatMap((giver) => Object.keys(giver[kind]));
  return `For ${quote(name)}, something like \`${kind}: { ${name}: ${EXAMPLES[kind]} }\`.${didYouMean(name, known)}`;
}
