// Works out the scope of a request, from its own levels, its token and its context.
import { basename, dirname } from "node:path";
import { quote } from "../base/text.ts";
import type { Settings } from "../support/settings.ts";
import { projectId } from "../workflow/project-folders.ts";
import { Refusal } from "./errors.ts";
import { digestOf } from "./ids.ts";
import type { Level, Operation, Request, Scope } from "./request.ts";
import { LEVELS } from "./schema.ts";
import { type NamedScopes, readScopesFile } from "./scopes-file.ts";

/** The built-in token, so that an agent need not invent four names. */
const PROJECT_TOKEN = "project";
/** These act on existing memories, which may be in any room. */
const ACROSS_ROOMS: Operation[] = ["validate", "supersede", "archive", "maintain"];

type Source = "request" | "token" | "context";

export interface ScopeReport {
  resolved_scope: Record<Level, string | null>;
  scope_source: Partial<Record<Level, Source>>;
}

export interface ResolvedScope {
  scope: Scope;
  report: ScopeReport;
  /** It came from the built-in token, so a search covers every room of its wing. */
  isProject: boolean;
}

export function resolveScope(request: Request, settings: Settings): ResolvedScope {
  const { scopesFile } = settings.memory;
  let isProject = false;
  const named = (kind: keyof NamedScopes, field: "scope_token" | "context_id"): Scope | undefined => {
    const name = request[field];
    if (!name) return undefined;
    const scopes = readScopesFile(scopesFile)[kind];
    if (Object.hasOwn(scopes, name)) return scopes[name];
    if (kind === "tokens" && name === PROJECT_TOKEN) {
      isProject = true;
      return projectScope(request.operation, settings);
    }
    throw new Refusal("SCOPE_UNRESOLVED", `${field} ${quote(name)} is not among the ${kind} in ${scopesFile}.`);
  };
  const sources: [Source, Scope | undefined][] = [
    ["request", request.scope],
    ["token", named("tokens", "scope_token")],
    ["context", named("contexts", "context_id")],
  ];
  const scope: Scope = {};
  const scope_source: ScopeReport["scope_source"] = {};
  for (const level of LEVELS) {
    const [source, found] = sources.find(([, given]) => given?.[level]) ?? [];
    if (source) [scope[level], scope_source[level]] = [found?.[level], source];
  }
  const resolved_scope = { palace: null, wing: null, room: null, compartment: null, ...scope };
  return { scope, report: { resolved_scope, scope_source }, isProject };
}

/** One wing for all the folders and worktrees of a repository. Changing its name would hide the stored memories. */
function projectScope(operation: Operation, { cwd, home }: Settings): Scope {
  const id = projectId(cwd, home);
  const name = basename(basename(id) === ".git" ? dirname(id) : id).slice(0, 60);
  const wing = { palace: "projects", wing: `${name}-${digestOf([id]).slice(0, 8)}` };
  return ACROSS_ROOMS.includes(operation) ? wing : { ...wing, room: "general", compartment: "notes" };
}
