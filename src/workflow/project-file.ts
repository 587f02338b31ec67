// stepgate.yaml: what a project's commands, files and agents are called in workflows.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Profile } from "../engine/agents.ts";
import type { Sandbox } from "../proof/suite.ts";
import { coerce } from "../support/coerce.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { findProblems, type Problem, type Schema } from "../support/schema.ts";
import type { Settings } from "../support/settings.ts";
import { readDocument } from "./load.ts";
import { checkProfiles, PROFILE_SCHEMA, type ProfileDocument, withClients } from "./profiles.ts";
import { foldersUp } from "./project-folders.ts";
import { closedMap, listOf, needsValue, type OneOrMore, oneOrMore, text } from "./schema-parts.ts";
import { AS_TYPED, YamlDocument } from "./yaml.ts";

export const PROJECT_FILE = "stepgate.yaml";
/** This spelling is refused. If it were ignored, guessed commands would silently run in place of its own. */
const MISNAMED = "stepgate.yml";
export const PROJECT_DEFAULTS = { sandbox: "auto", parallelChecks: 1, testTimeoutSeconds: 600 } as const;

/** What `use` can name. */
export interface Names {
  commands: Record<string, string>;
  files: Record<string, string[]>;
}

/** What a repository asks of a change. */
export interface Policy {
  /** A change must come from one of these. If absent, any workflow will do. */
  workflows?: string[];
  exempt: string[];
}

export interface Project extends Names {
  proof?: Policy;
  copy: string[];
  results?: string[];
  sandbox: Sandbox;
  parallelChecks: number;
  testTimeoutSeconds: number;
  agents: Record<string, Profile>;
  /** The agents that the file itself defines. `agents` also has a ready profile for each client. */
  ownAgents?: string[];
}

interface ProjectDocument {
  commands?: Names["commands"];
  files?: Record<string, OneOrMore>;
  copy?: OneOrMore;
  results?: OneOrMore;
  sandbox?:
    | "auto"
    | "off"
    | { network?: boolean; read?: OneOrMore; write?: OneOrMore; env?: OneOrMore; command?: string[] };
  parallel_checks?: number;
  test_timeout?: number;
  agents?: Record<string, ProfileDocument>;
  proof?: { workflows?: OneOrMore; exempt?: OneOrMore };
}

export const PROJECT_SCHEMA: Schema = closedMap([], {
  commands: {
    type: "object",
    additionalProperties: needsValue(text("It runs in the folder of this file.")),
    description: "What { use: NAME } stands for in verify.",
  },
  files: {
    type: "object",
    additionalProperties: needsValue({
      ...oneOrMore("Globs, from the folder of this file."),
      items: needsValue({ type: "string" }),
    }),
    description: "What { use: NAME } stands for in protect and recheck.",
  },
  copy: oneOrMore("Ignored files that a run's own worktree and a clean checkout need."),
  results: needsValue(oneOrMore("The JUnit XML that test writes, for a runner that Stepgate does not know.")),
  sandbox: needsValue({
    ...closedMap([], {
      network: needsValue({ type: "boolean", description: "Lets a clean check use the network." }),
      read: needsValue(oneOrMore("More paths that it may read.")),
      write: needsValue(oneOrMore("More paths that it may write.")),
      env: needsValue(oneOrMore("Variables that it gets though they look like secrets.")),
      command: needsValue({
        type: "array",
        items: { type: "string" },
        minItems: 1,
        description: "A wrapper to use in place of bubblewrap, which is given the check's command line.",
      }),
    }),
    type: ["string", "object"],
    description: "What holds a clean check: auto, off, or a map.",
  }),
  parallel_checks: needsValue({
    type: "integer",
    minimum: 1,
    maximum: 64,
    description: "How many clean checks may run at once. 1 by default.",
  }),
  test_timeout: needsValue({
    type: "number",
    exclusiveMinimum: 0,
    maximum: 86_400,
    description: "Seconds for one clean run of test. 600 by default.",
  }),
  agents: {
    type: "object",
    additionalProperties: PROFILE_SCHEMA,
    description: "Agents that the server can start, by name.",
  },
  proof: needsValue({
    ...closedMap([], {
      workflows: needsValue(oneOrMore("The workflows that a change may come out of. Any one will do.")),
      exempt: oneOrMore("Globs, from the folder of this file. A change to these alone needs no run."),
    }),
    description: "What stepgate proof asks of a change. It is read from the base, so no change relaxes its own rule.",
  }),
});

/** In a .workflows folder, a file of that name is a workflow. */
export function isProjectFile(file: string): boolean {
  return [PROJECT_FILE, MISNAMED].includes(basename(file)) && !/(^|[\\/])\.workflows[\\/]/.test(file);
}

export function findProjectFile(settings: Settings): string | undefined {
  return projectFilesUp(settings)[0];
}

/** Nearest first. */
function projectFilesUp({ cwd, home }: Settings): string[] {
  return foldersUp(cwd, home).flatMap(
    (folder) => [PROJECT_FILE, MISNAMED].map((name) => join(folder, name)).find(existsSync) ?? [],
  );
}

/** The workflows that the nearest policy in the checkout names. */
export async function workflowsOfPolicy(settings: Settings): Promise<string[]> {
  for (const file of projectFilesUp(settings)) {
    const { proof } = await readProjectFile(file).catch((error) => {
      throw new CommandFailed(`${file} does not load:\n${messageOf(error)}`);
    });
    if (proof) return proof.workflows ?? [];
  }
  return [];
}

/** Throws `InvalidDocument` with every problem found. */
export async function readProjectFile(file: string): Promise<Project> {
  if (basename(file) === MISNAMED) throw new CommandFailed(`Rename it ${PROJECT_FILE}. No other name is read.`);
  return parseProjectFile(await readDocument(file));
}

export function parseProjectFile(text: string): Project {
  const yaml = new YamlDocument(text);
  const value = coerce(PROJECT_SCHEMA, yaml.isEmpty ? {} : yaml.read(AS_TYPED));
  const problems = [
    ...findProblems(PROJECT_SCHEMA, value, "The document").map((problem) => yaml.locate(problem)),
    ...yaml.droppedNegations,
  ];
  if (problems.length > 0) throw yaml.invalid(problems);
  const document = value as ProjectDocument;
  const { commands = {}, files = {}, copy, agents = {}, sandbox = "auto", proof } = document;
  const faults = [...checkProfiles(agents), ...checkSandbox(sandbox), ...checkIndents(commands)].map((problem) =>
    yaml.locate(problem),
  );
  if (faults.length > 0) throw yaml.invalid(faults);
  return {
    commands,
    proof: proof && { workflows: listOf(proof.workflows), exempt: listOf(proof.exempt) ?? [] },
    copy: listOf(copy) ?? [],
    results: listOf(document.results),
    sandbox:
      typeof sandbox === "string"
        ? sandbox
        : { ...sandbox, read: listOf(sandbox.read), write: listOf(sandbox.write), env: listOf(sandbox.env) },
    parallelChecks: document.parallel_checks ?? PROJECT_DEFAULTS.parallelChecks,
    testTimeoutSeconds: document.test_timeout ?? PROJECT_DEFAULTS.testTimeoutSeconds,
    agents: withClients(agents),
    ownAgents: Object.keys(agents),
    files: Object.fromEntries(Object.entries(files).map(([name, globs]) => [name, listOf(globs) ?? []])),
  };
}

function checkSandbox(sandbox: NonNullable<ProjectDocument["sandbox"]>): Problem[] {
  const message =
    typeof sandbox === "string"
      ? !["auto", "off"].includes(sandbox) && "sandbox must be auto, off, or a map such as { network: true }."
      : sandbox.command && Object.keys(sandbox).length > 1 && "A sandbox with a command takes no other key.";
  return message ? [{ path: ["sandbox"], message }] : [];
}

/** Indented by mistake, a setting would pass for a command that nothing uses. */
function checkIndents(commands: Names["commands"]): Problem[] {
  const settings = {
    sandbox: /^(auto|off)$/,
    parallel_checks: /^\d+$/,
    test_timeout: /^[\d.]+$/,
    results: /^\S+\.xml$/,
  };
  return Object.entries(settings).flatMap(([name, value]) =>
    value.test(commands[name] ?? "")
      ? { path: ["commands", name], message: `${name} is a setting, and not a command. Take away its indent.` }
      : [],
  );
}
