// stepgate.yaml: what a project's commands, files and agents are called in workflows.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../engine/agents.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Schema } from "../support/schema.ts";
import type { Settings } from "../support/settings.ts";
import { readDocument } from "./load.ts";
import { checkProfiles, PROFILE_SCHEMA, type ProfileDocument, withClients } from "./profiles.ts";
import { foldersUp } from "./project-folders.ts";
import { closedMap, listOf, needsValue, type OneOrMore, oneOrMore, text } from "./schema-parts.ts";
import { AS_TYPED, YamlDocument } from "./yaml.ts";

export const PROJECT_FILE = "stepgate.yaml";

/** What `use` can name. */
export interface Names {
  commands: Record<string, string>;
  files: Record<string, string[]>;
}

export interface Project extends Names {
  copy: string[];
  agents: Record<string, Profile>;
  /** Those that the file itself defines. Each client is an agent without that. */
  ownAgents?: string[];
}

interface ProjectDocument {
  commands?: Names["commands"];
  files?: Record<string, OneOrMore>;
  copy?: OneOrMore;
  agents?: Record<string, ProfileDocument>;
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
  copy: oneOrMore("Ignored files that a run's own worktree needs."),
  agents: {
    type: "object",
    additionalProperties: PROFILE_SCHEMA,
    description: "Agents that the server can start, by name.",
  },
});

export function findProjectFile({ cwd, home }: Settings): string | undefined {
  return foldersUp(cwd, home)
    .map((folder) => join(folder, PROJECT_FILE))
    .find(existsSync);
}

/** Throws `InvalidDocument` with every problem found. */
export async function readProjectFile(file: string): Promise<Project> {
  const yaml = new YamlDocument(await readDocument(file));
  const value = coerce(PROJECT_SCHEMA, yaml.isEmpty ? {} : yaml.read(AS_TYPED));
  const problems = [
    ...findProblems(PROJECT_SCHEMA, value, "The document").map((problem) => yaml.locate(problem)),
    ...yaml.droppedNegations,
  ];
  if (problems.length > 0) throw yaml.invalid(problems);
  const { commands = {}, files = {}, copy, agents = {} } = value as ProjectDocument;
  const faults = checkProfiles(agents).map((problem) => yaml.locate(problem));
  if (faults.length > 0) throw yaml.invalid(faults);
  return {
    commands,
    copy: listOf(copy) ?? [],
    agents: withClients(agents),
    ownAgents: Object.keys(agents),
    files: Object.fromEntries(Object.entries(files).map(([name, globs]) => [name, listOf(globs) ?? []])),
  };
}
