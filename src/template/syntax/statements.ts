import { quote } from "../../base/text.ts";
import { blame, fail } from "../errors.ts";
import { nested } from "../limits.ts";
import { Cursor } from "./cursor.ts";
import { application, disjunction, expression, expressions } from "./expressions.ts";
import type { Piece } from "./lexer.ts";
import type { Action, Application, Branch, Expression, Macro, Statement, Target } from "./tree.ts";

/** The pieces not yet read. Every rule takes from the same iterator. */
type Pieces = Iterator<Piece, undefined>;

interface Section {
  body: Statement[];
  /** The tag that ended the section, read as far as its keyword. */
  end: { keyword: string; cursor: Cursor; source: string };
}

export function statements(pieces: Piece[]): Statement[] {
  const rest = pieces.values();
  return Array.from(rest, (piece) => statement(piece, rest));
}

function statement({ kind, source, tokens }: Piece, pieces: Pieces): Statement {
  if (kind === "text") return { kind, source };
  const cursor = new Cursor(tokens);
  try {
    const read: Action =
      kind === "output" ? { kind, value: expressions(cursor) } : nested(() => action(cursor, pieces, source), 4);
    cursor.expectEnd();
    return { ...read, source };
  } catch (error) {
    throw blame(error, source);
  }
}

function action(cursor: Cursor, pieces: Pieces, source: string): Action {
  const keyword = cursor.name();
  const body = (): Statement[] => lastSection(cursor, pieces, `end${keyword}`);
  switch (keyword) {
    case "if":
      return { kind: "if", branches: branches({ keyword, cursor, source }, pieces) };
    case "for":
      return loop(cursor, pieces);
    case "set": {
      const target = targets(cursor);
      if (cursor.accept("=")) return { kind: "set", target, value: expressions(cursor) };
      return { kind: "capture", target, filters: filters(cursor), body: body() };
    }
    case "filter":
      return { kind: "capture", filters: [application(cursor), ...filters(cursor)], body: body() };
    case "with":
      return { kind: "with", bindings: bindings(cursor), body: body() };
    case "macro":
      return { kind: "macro", name: cursor.name(), parameters: parameters(cursor), body: body() };
    case "call": {
      const taken = cursor.at("(") ? parameters(cursor) : [];
      const call = expression(cursor);
      if (call.kind !== "call") fail("expected the call of a macro");
      return { kind: "call", call, name: "caller", parameters: taken, body: body() };
    }
    case "print":
      return { kind: "output", value: expression(cursor) };
    default:
      return fail(
        /^(end|else$|elif$)/.test(keyword)
          ? `${quote(keyword)} does not belong to the statement that is open here`
          : `there is no statement ${quote(keyword)}`,
      );
  }
}

/** Finishes the tag under `opening`, then reads statements up to a tag with one of the keywords. */
function section(opening: Cursor, pieces: Pieces, ...keywords: string[]): Section {
  opening.accept(":");
  opening.expectEnd();
  const body: Statement[] = [];
  for (;;) {
    const piece = pieces.next().value ?? fail(`{% ${keywords.at(-1)} %} is missing`);
    const cursor = new Cursor(piece.tokens);
    const keyword = piece.kind === "statement" && cursor.accept(...keywords);
    if (keyword) {
      if (keyword.startsWith("end")) cursor.expectEnd();
      return { body, end: { keyword, cursor, source: piece.source } };
    }
    body.push(statement(piece, pieces));
  }
}

function lastSection(opening: Cursor, pieces: Pieces, keyword: string): Statement[] {
  return section(opening, pieces, keyword).body;
}

function branches(first: Section["end"], pieces: Pieces): Branch[] {
  const found: Branch[] = [];
  for (let tag = first; tag.keyword !== "endif"; ) {
    const { keyword, cursor, source } = tag;
    try {
      const condition = keyword === "else" ? undefined : expressions(cursor, disjunction);
      const { body, end } = section(cursor, pieces, ...(condition ? ["elif", "else"] : []), "endif");
      found.push({ source, condition, body });
      tag = end;
    } catch (error) {
      throw blame(error, source);
    }
  }
  return found;
}

function loop(cursor: Cursor, pieces: Pieces): Action {
  const target = targets(cursor);
  cursor.expect("in");
  const items = expressions(cursor, disjunction);
  const condition = cursor.accept("if") ? expression(cursor) : undefined;
  const recursive = cursor.accept("recursive") !== undefined;
  const { body, end } = section(cursor, pieces, "else", "endfor");
  const otherwise = end.keyword === "else" ? lastSection(end.cursor, pieces, "endfor") : [];
  return { kind: "for", target, items, condition, recursive, body, otherwise };
}

function targets(cursor: Cursor): Target {
  const first = singleTarget(cursor);
  if (!cursor.at(",")) return first;
  const all = [first];
  while (cursor.accept(",") && !cursor.at("in", "=", ")")) all.push(singleTarget(cursor));
  return all;
}

function singleTarget(cursor: Cursor): Target {
  if (!cursor.accept("(")) return { name: cursor.name(), attribute: cursor.accept(".") && cursor.name() };
  const inside = nested(() => targets(cursor));
  cursor.expect(")");
  return inside;
}

function filters(cursor: Cursor): Application[] {
  const found = [];
  while (cursor.accept("|")) found.push(application(cursor));
  return found;
}

function bindings(cursor: Cursor): [Target, Expression][] {
  const found: [Target, Expression][] = [];
  while (cursor.peek()) {
    if (found.length > 0) cursor.expect(",");
    const target = targets(cursor);
    cursor.expect("=");
    found.push([target, expression(cursor)]);
  }
  return found;
}

function parameters(cursor: Cursor): Macro["parameters"] {
  cursor.expect("(");
  return cursor.until(")", () => ({
    name: cursor.name(),
    fallback: cursor.accept("=") ? expression(cursor) : undefined,
  }));
}
