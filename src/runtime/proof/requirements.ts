// What a run is held to besides its own word: the workflows that are required, and the commands of the base.
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { checksOf } from "../../engine/checks.ts";
import { allSteps, commandOf, mapSteps, type Plan } from "../../engine/plan.ts";
import { outlineOf } from "../../engine/testimony.ts";
import { pathsBetween } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import type { Gap } from "../../proof/gaps.ts";
import type { Demands } from "../../proof/judge.ts";
import { missingGates } from "../../proof/outline.ts";
import type { CleanSetup, Suite } from "../../proof/suite.ts";
import type { Testimony } from "../../proof/testimony.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { isSuiteTrusted, isTrusted } from "../../workflow/trust.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { BaseProject, type Commands, folderAndAbove, type Named, planFor } from "./base-project.ts";
import { demandsOf } from "./demands.ts";
import { setupOf } from "./own-evidence.ts";
import type { FolderPolicy } from "./policies.ts";

/** What a newer base may replace. The run keeps its own `sandbox` and `copy`, so that no commit can widen them. */
const JUDGING = ["test", "setup", "tests", "results", "settings", "code"] as const;

export interface Case {
  git: Git;
  settings: Settings;
  testimony: Testimony;
  base?: string;
  policies: FolderPolicy[];
  /** The commit that they were read from. */
  ruling?: string;
}

export interface Requirement {
  demands: Demands;
  setup: CleanSetup | Suite;
  /** Whether a person has seen each of its commands, or the run began with it. */
  isTrusted(): boolean;
}

/** What one commit says of the project. */
interface Said {
  commands: Commands;
  suite?: Suite;
  setup: CleanSetup;
}

/** A workflow that would do, or why it cannot be read. */
type Choice = Plan | (Gap & { kind: "noWorkflow" });

/** For a run of this machine. It keeps its own gates, which may be more than are required. */
export async function requiredHere(of: Case, own: Plan, asked: Workflow[]): Promise<Requirement | Gap[]> {
  const { git, settings, testimony, policies } = of;
  const cwd = join(git.root, testimony.folder);
  const named = await Promise.all(asked.map((workflow) => planFor(workflow, cwd, settings)));
  const { met, gaps } = chooseAmong([...(await choicesOfPolicies(of)), named], testimony);
  if (gaps.length > 0) return gaps;

  const base = await newsOfBase(of, policies.length > 0);
  const commands = { ...commandsOf(met.filter((plan) => named.includes(plan))), ...base.commands };
  const suite = own.suite && { ...own.suite, ...base.judging };
  const plan = { ...withCommands(own, commands), suite };
  const present = await setupOf(own.suite, cwd, settings);
  const setup = suite ?? (policies.length > 0 ? { ...present, setup: base.setup?.setup } : present);
  const isVouchedFor = (): boolean => {
    const trusted = [...met, { ...plan, suite: own.suite && base.suite }].filter((plan) =>
      isTrusted({ plan }, settings),
    );
    const ofBase = base.suite && isSuiteTrusted(base.suite, settings) ? linesOf([], base.suite) : [];
    const ofPlans = trusted.flatMap(({ steps, suite }) => linesOf(steps, suite));
    const seen = new Set([...linesOf(own.steps, present), ...ofPlans, ...ofBase]);
    return linesOf(plan.steps, setup).every((line) => seen.has(line));
  };
  return { demands: demandsOf(plan, testimony), setup, isTrusted: isVouchedFor };
}

/**
 * A file from elsewhere must not choose what is run. So the workflow and the project's commands are the base's. If
 * nothing names a workflow and the base has none of the run's name, the project's tests stand in.
 */
export async function requiredByBase(of: Case, asked: Named[]): Promise<Requirement | Gap[]> {
  const { git, settings, testimony, base } = of;
  const ofPolicies = await choicesOfPolicies(of);
  return BaseProject.read(git, { commit: base, folder: testimony.folder }, settings, async (project) => {
    const goesByOwnName = asked.length + ofPolicies.length === 0 && (await project.has(testimony.workflow));
    const named = (goesByOwnName ? [{ name: testimony.workflow }] : asked).map((each) =>
      project.plan(each).catch(unreadable(Object.values(each).join())),
    );
    const { met, gaps } = chooseAmong([...ofPolicies, await Promise.all(named)], testimony);
    if (gaps.length > 0) return gaps;

    const commands = await project.commands();
    const all = met.map((plan) => demandsOf(withCommands(plan, commands), testimony));
    const gates = met.length > 0 ? all.map(({ tests }) => tests) : ["green"];
    const tests = (["red", "green"] as const).find((gate) => gates.includes(gate));
    const limits = met.flatMap(({ suite }) => suite?.timeoutSeconds ?? []);
    const suite =
      tests || limits.length > 0
        ? { ...(await project.neededSuite()), ...(limits.length > 0 && { timeoutSeconds: Math.max(...limits) }) }
        : undefined;
    const setup = suite ?? (await project.cleanSetup());
    const isVouchedFor = (): boolean =>
      met.every((plan) => isTrusted({ plan: withCommands(plan, commands) }, settings)) &&
      (suite ? isSuiteTrusted(suite, settings) : !setup.setup && setup.sandbox === "auto");
    return { demands: { checks: all.flatMap(({ checks }) => checks), tests }, setup, isTrusted: isVouchedFor };
  }).catch((error) => [unreadable(testimony.workflow)(error)]);
}

/** A check says nothing of the files outside the folder that it runs in. */
export function gapOfReach({ demands, setup }: Requirement, files: string[]): Gap | undefined {
  const suites = demands.tests && "test" in setup ? [setup.test] : [];
  for (const { folder } of [...suites, ...demands.checks]) {
    const outside = folder ? files.filter((file) => !file.startsWith(`${folder}/`)) : [];
    if (outside.length > 0) return { kind: "otherProject", folder, files: outside };
  }
  return undefined;
}

function choicesOfPolicies({ git, settings, testimony, policies, ruling }: Case): Promise<Choice[][]> | [] {
  const naming = policies.filter(({ workflows }) => workflows);
  if (naming.length === 0) return [];
  const wanted = { commit: ruling, folder: testimony.folder, shelves: naming.map(({ folder }) => folder) };
  return BaseProject.read(git, wanted, settings, (project) =>
    Promise.all(
      naming.map(({ workflows = [], folder }) =>
        Promise.all(workflows.map((name) => project.planOfPolicy(name, folder).catch(unreadable(name)))),
      ),
    ),
  );
}

/** The run must have had the gates of one workflow from each list. */
function chooseAmong(lists: Choice[][], { workflow, outline, steps }: Testimony): { met: Plan[]; gaps: Gap[] } {
  const [met, gaps] = [[] as Plan[], [] as Gap[]];
  for (const list of lists.filter(({ length }) => length > 0)) {
    const tried = list.map((choice) =>
      "steps" in choice
        ? { name: choice.name, plan: choice, lacks: missingGates(outline, steps, outlineOf(choice)) }
        : { name: choice.workflow, lacks: [choice] },
    );
    const meant = tried.length === 1 ? tried[0] : tried.find(({ name }) => name === workflow);
    const fit = [meant ?? [], tried].flat().find(({ lacks }) => lacks.length === 0)?.plan;
    if (fit) met.push(fit);
    else if (meant) gaps.push(...meant.lacks);
    else
      gaps.push(
        { kind: "otherWorkflow", workflow, allowed: tried.map(({ name }) => name) },
        ...tried.flatMap(({ plan, lacks }) => (plan ? [] : lacks)),
      );
  }
  return { met, gaps };
}

/**
 * The commands and settings that the base has changed since the run left it. The run keeps its own for the rest, even
 * if they were uncommitted. With `takesAll`, as under a policy, all of the base's are given.
 */
async function newsOfBase(
  { git, settings, testimony, base }: Case,
  takesAll: boolean,
): Promise<Partial<Said> & { judging?: Partial<Suite> }> {
  const { folder, base: left = testimony.began } = testimony;
  if (!base || !(takesAll || (await mayHaveNews(git, left, base, folder)))) return {};
  const readAt = (commit: string | undefined): Promise<Said> =>
    BaseProject.read(git, { commit, folder }, settings, async (project) => ({
      commands: await project.commands(),
      suite: await project.suite(),
      setup: await project.cleanSetup(),
    }));
  // The stepgate.yaml of the older commit may not load.
  const [now, then] = await Promise.all([readAt(base), takesAll ? undefined : readAt(left).catch(() => undefined)]);
  const commands = Object.entries(now.commands).filter(
    ([name, command]) => !isDeepStrictEqual(command, then?.commands[name]),
  );
  const { suite } = now;
  const keys = JUDGING.filter((key) => suite && !(then?.suite && isDeepStrictEqual(suite[key], then.suite[key])));
  return {
    ...now,
    commands: Object.fromEntries(commands),
    judging: Object.fromEntries(keys.map((key) => [key, suite?.[key]])),
  };
}

/** A project's settings lie directly in the run's folder, or in one above it. */
async function mayHaveNews(git: Git, left: string | undefined, base: string, folder: string): Promise<boolean> {
  if (!left || left === base || (await isAncestor(git, base, left))) return false;
  const above = folderAndAbove(folder).map((each) => each || ".");
  const paths = await pathsBetween(git, left, base).catch(() => []);
  return [...paths].some((path) => above.includes(posix.dirname(path)));
}

function withCommands(plan: Plan, commands: Commands): Plan {
  const steps = mapSteps(plan.steps, ({ verify, ...step }) => ({
    ...step,
    verify: verify && {
      ...verify,
      commands: verify.commands.map((check) =>
        typeof check !== "string" && check.use ? { ...check, ...commands[check.use] } : check,
      ),
    },
  }));
  return { ...plan, steps };
}

function commandsOf(plans: Plan[]): Commands {
  const checks = plans.flatMap(allSteps).flatMap(checksOf);
  return Object.fromEntries(checks.flatMap(({ use, run, folder }) => (use ? [[use, { run, folder }]] : [])));
}

/** All that a proof would run. */
function linesOf(steps: Plan["steps"], suite: Partial<Suite> | undefined): string[] {
  const checks = allSteps({ steps }).flatMap(({ verify }) => verify?.commands ?? []);
  return [...checks, suite?.test ?? [], suite?.setup ?? []].flat().map(commandOf);
}

function unreadable(workflow: string): (error: unknown) => Gap & { kind: "noWorkflow" } {
  return (error) => ({ kind: "noWorkflow", workflow, cause: messageOf(error) });
}
