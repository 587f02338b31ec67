import { metered } from "./limits.ts";
import { isLoneExpression, isTemplate, parse } from "./syntax/parse.ts";
import type { Application, Expression, Statement, Target } from "./syntax/tree.ts";

const PLAIN_REFERENCE = /^\{\{([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\}\}$/;
const LOOP_COUNTER = /^loop\.((rev)?index0?|length|depth0?|first|last)$/;
const NUMBER_FILTERS = ["int", "float", "round", "abs", "length", "count", "wordcount"];
/** These add nothing but their arguments. */
const MILD_FILTERS = ["lower", "upper", "trim", "string", "tojson", "default", "d"];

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

/** Whether the value at a path of names cannot act as code. A subscript is `[]` in it. */
type IsHarmless = (path: string[]) => boolean;

/** The expressions, without their braces, that can paste text other than the author's without `| quote`. */
export function unquotedExpressions(text: string, isHarmless: IsHarmless = () => false): string[] {
  return inspect(text, (statements) => {
    const pasted = flatten(
      statements,
      (outer) => outer.kind !== "capture" || !(outer.target || endsInQuote(outer.filters)),
    );
    const local = new Set(flatten(statements, () => true).flatMap(namesSetBy));
    const isKnown: IsHarmless = (path) =>
      local.has(path[0] ?? "") ? LOOP_COUNTER.test(path.join(".")) : isHarmless(path);
    const unquoted = pasted.filter((statement) => statement.kind === "output" && !isSafe(statement.value, isKnown));
    return [...new Set(unquoted.map(({ source }) => source.replace(/^\{[{%][-+]?|-?[%}]\}$/g, "").trim()))];
  });
}

/** Only a lone expression keeps its type. */
export function alwaysGivesText(text: string): boolean {
  return !isLoneExpression(text.trim());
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

/** Whether all that an expression can paste is quoted, is a number or a boolean, or was written by the author. */
function isSafe(node: Expression, isHarmless: IsHarmless): boolean {
  const all = (...parts: (Expression | undefined)[]): boolean =>
    parts.every((part) => !part || isSafe(part, isHarmless));
  if (isConstant(node) || isNumberOrBoolean(node, isHarmless)) return true;
  if (node.kind === "choice") return all(node.chosen, node.otherwise);
  if (node.kind === "binary") return ["~", "+", "and", "or"].includes(node.operator) && all(node.left, node.right);
  if (node.kind !== "filter") return false;
  if (node.name === "join" && quotesEachItem(node.target)) return node.args.every(({ value }) => isConstant(value));
  return node.name === "quote";
}

function isNumberOrBoolean(node: Expression, isHarmless: IsHarmless): boolean {
  const isPlain = (part: Expression): boolean => isConstant(part) || isNumberOrBoolean(part, isHarmless);
  switch (node.kind) {
    case "compare":
    case "test":
    case "unary":
      return true;
    case "binary":
      // The others also work on text.
      return ["-", "/", "//", "**"].includes(node.operator) || (isPlain(node.left) && isPlain(node.right));
    case "filter": {
      const passesOn = MILD_FILTERS.includes(node.name) && isNumberOrBoolean(node.target, isHarmless);
      return (NUMBER_FILTERS.includes(node.name) || passesOn) && node.args.every(({ value }) => isPlain(value));
    }
    default:
      return isHarmless(pathOf(node) ?? []);
  }
}

function pathOf(node: Expression): string[] | undefined {
  if (node.kind === "name") return [node.name];
  const outer = node.kind === "attribute" || node.kind === "item" ? pathOf(node.target) : undefined;
  return outer && [...outer, node.kind === "attribute" ? node.name : "[]"];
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
