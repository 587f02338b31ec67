// The built-in token, which spares an agent inventing four names.
import { basename, dirname } from "node:path";
import type { Settings } from "../support/settings.ts";
import { projectId } from "../workflow/project-folders.ts";
import { digestOf } from "./ids.ts";
import type { Operation, Scope } from "./request.ts";

export const PROJECT_TOKEN = "project";

/** These act on memories that are there already, in whichever room. */
const ACROSS_ROOMS: Operation[] = ["validate", "supersede", "archive", "maintain"];

/** One wing for all the folders and worktrees of a repository. Stored memories rest on how it is named. */
export function projectScope(operation: Operation, { cwd, home }: Settings): Scope {
  const id = projectId(cwd, home);
  const name = basename(basename(id) === ".git" ? dirname(id) : id).slice(0, 60);
  const wing = { palace: "projects", wing: `${name}-${digestOf([id]).slice(0, 8)}` };
  return ACROSS_ROOMS.includes(operation) ? wing : { ...wing, room: "general", compartment: "notes" };
}
