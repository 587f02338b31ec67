import { readFileSync } from "node:fs";
import { FAILSAFE_SCHEMA, loadAll, mergeTag, nullCoreTag } from "js-yaml";
import { isJsonObject, type Json } from "../base/json.ts";
import { coerce } from "../support/coerce.ts";
import { hasCode, messageOf } from "../support/errors.ts";
import { findProblems } from "../support/schema.ts";
import { Refusal } from "./errors.ts";
import type { Scope } from "./request.ts";
import { object, SCOPE } from "./schema.ts";

export type NamedScopes = Record<"tokens" | "contexts", Record<string, Scope>>;

/** Every value is a name, so `1.10` stays as typed. */
const YAML = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);
const SCOPES = { type: "object", additionalProperties: SCOPE, default: {} };
const FILE = object({ tokens: SCOPES, contexts: SCOPES });

/** Read whenever a request names a token or a context, so an edit needs no restart. A missing file defines nothing. */
export function readScopesFile(file: string): NamedScopes {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    const [first, ...others] = loadAll(text, { schema: YAML }) as Json[];
    if (others.some(isJsonObject)) throw new Error("It must hold one YAML document.");
    const scopes = coerce(FILE, first ?? {});
    const [problem] = findProblems(FILE, scopes, "The file");
    if (problem) throw new Error(problem.message);
    return scopes as NamedScopes;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return { tokens: {}, contexts: {} };
    // The lines that follow quote the file, and with it other people's tokens.
    throw new Refusal("MEM_INVALID_CONTEXT_SCOPE", `${file}: ${messageOf(error).split("\n")[0]}`);
  }
}
