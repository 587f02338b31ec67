import { metered } from "./limits.ts";
import { isLoneExpression, isTemplate, parse } from "./syntax/parse.ts";
import type { Statement, Target } from "./syntax/tree.ts";

const PLAIN_REFERENCE = /^\{\{([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\}\}$/;

/**
 * The paths of references written like `{{inputs.x}}`: dotted names with no spaces, outside raw sections and comments.
 * Names that the template itself sets are left out.
 */
export function plainReferences(text: string): string[][] {
  const all = statementsIn(text);
  const local = new Set(all.flatMap(namesSetBy));
  return all.flatMap((statement) => {
    if (statement.kind !== "output" || statement.value.kind === "literal") return [];
    const path = PLAIN_REFERENCE.exec(statement.source)?.[1]?.split(".");
    return path && !local.has(path[0] ?? "") ? [path] : [];
  });
}

/** Only a lone expression keeps its type. */
export function alwaysGivesText(text: string): boolean {
  return !isLoneExpression(text.trim());
}

/** A template that does not parse has none. Its error is reported when it is rendered. */
function statementsIn(text: string): Statement[] {
  try {
    return isTemplate(text) ? metered(() => flatten(parse(text))) : [];
  } catch {
    return [];
  }
}

function flatten(statements: Statement[]): Statement[] {
  return statements.flatMap((statement) => [statement, ...flatten(inside(statement))]);
}

function inside(statement: Statement): Statement[] {
  if (statement.kind === "if") return statement.branches.flatMap((branch) => branch.body);
  if (statement.kind === "for") return [...statement.body, ...statement.otherwise];
  return "body" in statement ? statement.body : [];
}

function namesSetBy(statement: Statement): string[] {
  switch (statement.kind) {
    case "for":
      return ["loop", ...namesIn(statement.target)];
    case "set":
    case "capture":
      return namesIn(statement.target ?? []);
    case "with":
      return namesIn(statement.bindings.map(([target]) => target));
    case "macro":
    case "call":
      return [statement.name, "varargs", "kwargs", ...namesIn(statement.parameters)];
    default:
      return [];
  }
}

function namesIn(target: Target): string[] {
  return Array.isArray(target) ? target.flatMap(namesIn) : [target.name];
}
