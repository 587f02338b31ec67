import { metered } from "./limits.ts";
import { isTemplate, parse } from "./syntax/parse.ts";
import type { Application, Expression, Statement, Target } from "./syntax/tree.ts";

const PLAIN_REFERENCE = /^\{\{([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\}\}$/;

/**
 * The paths of references written like `{{inputs.x}}`: dotted names with no spaces, outside raw sections and comments.
 * Names that the template itself sets are left out.
 */
export function plainReferences(text: string): string[][] {
  return inspect(text, (statements) => {
    const all = flatten(statements, () => true);
    const local = new Set(all.flatMap(namesSetBy));
    return all.flatMap((statement) => {
      if (statement.kind !== "output" || statement.value.kind === "literal") return [];
      const path = PLAIN_REFERENCE.exec(statement.source)?.[1]?.split(".");
      return path && !local.has(path[0] ?? "") ? [path] : [];
    });
  });
}

/** The expressions, without their braces, that paste something other than a constant without `| quote`. */
export function unquotedExpressions(text: string): string[] {
  return inspect(text, (statements) => {
    const pasted = flatten(
      statements,
      (outer) => outer.kind !== "capture" || !(outer.target || endsInQuote(outer.filters)),
    );
    const unquoted = pasted.filter((statement) => statement.kind === "output" && !isSafe(statement.value));
    return [...new Set(unquoted.map(({ source }) => source.replace(/^\{[{%][-+]?|-?[%}]\}$/g, "").trim()))];
  });
}

/** A template that does not parse has nothing to find: it fails, with the reason, when it is rendered. */
function inspect<T>(text: string, find: (statements: Statement[]) => T[]): T[] {
  try {
    return isTemplate(text) ? metered(() => find(parse(text))) : [];
  } catch {
    return [];
  }
}

function flatten(statements: Statement[], enter: (statement: Statement) => boolean): Statement[] {
  return statements.flatMap((statement) => [statement, ...(enter(statement) ? flatten(inside(statement), enter) : [])]);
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

function endsInQuote(filters: Application[]): boolean {
  return filters.at(-1)?.name === "quote";
}

/** Whether all that an expression can paste is quoted, or was written by the author. */
function isSafe(node: Expression): boolean {
  if (node.kind === "choice") return isSafe(node.chosen) && (!node.otherwise || isSafe(node.otherwise));
  if (node.kind === "binary" && ["~", "+", "and", "or"].includes(node.operator))
    return isSafe(node.left) && isSafe(node.right);
  if (node.kind !== "filter") return isConstant(node);
  if (node.name === "join" && quotesEachItem(node.target)) return node.args.every(({ value }) => isConstant(value));
  return node.name === "quote" || isConstant(node);
}

function quotesEachItem(node: Expression): boolean {
  const argument = node.kind === "filter" && node.name === "map" ? node.args[0]?.value : undefined;
  return argument?.kind === "literal" && argument.value === "quote";
}

function isConstant(node: Expression): boolean {
  return node.kind !== "name" && operands(node).every(isConstant);
}

function operands(node: Expression): Expression[] {
  switch (node.kind) {
    case "literal":
    case "name":
      return [];
    case "list":
    case "tuple":
      return node.items;
    case "dict":
      return node.entries.flat();
    case "attribute":
    case "unary":
      return [node.target];
    case "item":
      return [node.target, node.key];
    case "slice":
      return [node.target, ...node.bounds];
    case "binary":
      return [node.left, node.right];
    case "compare":
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case "choice":
      return [node.condition, node.chosen, ...(node.otherwise ? [node.otherwise] : [])];
    default:
      return [node.target, ...node.args.map(({ value }) => value)];
  }
}
