// Changes one table of a TOML document line by line, since writing the document anew would lose its comments.
import { isDeepStrictEqual } from "node:util";
import { parse } from "smol-toml";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { lineEndOf, splitBom } from "../setup/edit.ts";
import { valueAt } from "../setup/values.ts";

type Path = string[];

/** A header, a key with its whole value, or a line that is blank or a comment. */
interface Statement {
  text: string;
  /** The table that it stands in, or opens. */
  table: Path;
  /** What it defines. Blank lines and comments define nothing. */
  path?: Path;
  /** For a key, the text up to and including `=`. */
  lead?: string;
}

/** The copy has plain objects, which compare equal to ours. */
export function parseToml(text: string | undefined): JsonObject {
  return structuredClone(parse(splitBom(text)[1], { integersAsBigInt: "asNeeded" })) as JsonObject;
}

/** Gives the text after `change`, which alters the parsed document in place, and only in the table at `scope`. */
export function editToml(text: string, scope: Path, change: (document: JsonObject) => void): string {
  const [bom, rest] = splitBom(text);
  if (bom) return bom + editToml(rest, scope, change);
  const lineEnd = lineEndOf(text);
  // A last line that had no end gets none, so that taking the table out again gives the same text.
  if (text && !text.endsWith("\n")) return editToml(text + lineEnd, scope, change).replace(/\r?\n$/, "");
  const [current, wanted] = [parseToml(text), parseToml(text)];
  change(wanted);
  if (isDeepStrictEqual(current, wanted)) return text;

  const statements: Statement[] = [];
  for (const statement of statementsOf(text)) {
    const { path, lead } = statement;
    const value = path && valueAt(wanted, path);
    const isConcerned = path && (startsWith(path, scope) || (lead && startsWith(scope, path)));
    if (!isConcerned || isDeepStrictEqual(value, valueAt(current, path))) statements.push(statement);
    else if (value !== undefined)
      statements.push(lead ? rewritten(statement, valueAt(current, path), value) : statement);
    else if (!lead && statements.at(-1)?.text.trim() === "") statements.pop();
  }
  const textNow = (): string => statements.map((statement) => statement.text).join("");
  for (const [path, value] of missingKeys(valueAt(parseToml(textNow()), scope), valueAt(wanted, scope), scope))
    insert(statements, path, value, lineEnd);

  if (!isDeepStrictEqual(valueAt(parseToml(textNow()), scope), valueAt(wanted, scope)))
    throw new Error(`${scope.join(".")} is written in a way that cannot be changed safely. Take it out.`);
  return textNow();
}

/** The parser says where a statement ends: at the first line end after which it stands by itself. */
function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: Path = [];
  let pending = "";
  for (const line of text.split(/(?<=\n)/)) {
    pending += line;
    const parsed = tryParse(pending);
    if (!parsed) continue;
    if (Object.keys(parsed).length === 0) statements.push({ text: pending, table });
    else if (pending.trimStart().startsWith("[")) {
      table = pathIn(parsed);
      statements.push({ text: pending, table, path: table });
    } else {
      const lead = `${shortestStart(pending, /=/g, (start) => `${start}= 0`)}=`;
      statements.push({ text: pending, table, path: [...table, ...pathIn(parseToml(`${lead} 0`))], lead });
    }
    pending = "";
  }
  return statements;
}

/** A list that only grows is added to at its end, since there may be comments between its items. */
function rewritten(statement: Statement, old: Json | undefined, value: Json): Statement {
  const trail = trailOf(statement);
  const grows = Array.isArray(old) && Array.isArray(value) && isDeepStrictEqual(old, value.slice(0, old.length));
  if (!grows) return { ...statement, text: `${statement.lead} ${inline(value)}${trail}` };
  const unclosed = statement.text.slice(0, -`]${trail}`.length);
  const ending = inline(value.slice(old.length)).slice(1) + trail;
  const needsComma = !tryParse(unclosed + ending);
  return { ...statement, text: unclosed + (needsComma ? ", " : "") + ending };
}

/** What follows a key's value: its comment and line end. */
function trailOf({ text }: Statement): string {
  return text.slice(shortestStart(text, /[ \t]*(#|\r?\n)/g, (start) => start).length);
}

/** The text before the first mark that is not inside a string, found by which start parses. */
function shortestStart(text: string, marks: RegExp, complete: (start: string) => string): string {
  const starts = [...text.matchAll(marks)].map(({ index }) => text.slice(0, index));
  return starts.find((start) => tryParse(complete(start))) ?? text;
}

function missingKeys(current: Json | undefined, wanted: Json | undefined, path: Path): [Path, Json][] {
  return Object.entries(isJsonObject(wanted) ? wanted : {}).flatMap(([key, value]): [Path, Json][] => {
    const present = valueAt(current, [key]);
    return present === undefined ? [[[...path, key], value]] : missingKeys(present, value, [...path, key]);
  });
}

/** A key goes after the last line that defines its table, or else into a new section at the end. */
function insert(statements: Statement[], path: Path, value: Json, lineEnd: string): void {
  const parent = path.slice(0, -1);
  let at = statements.findLastIndex(
    (each) => each.path && startsWith(each.path, parent) && startsWith(parent, each.table),
  );
  if (at < 0) {
    const gap = statements.some(({ text }) => text) ? lineEnd : "";
    at = statements.push({ text: `${gap}[${dotted(parent)}]${lineEnd}`, table: parent, path: parent }) - 1;
  }
  const table = statements[at]?.table ?? [];
  statements.splice(at + 1, 0, {
    text: `${dotted(path.slice(table.length))} = ${inline(value)}${lineEnd}`,
    table,
    path,
  });
}

function inline(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isJsonObject(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const pairs = Object.entries(value).map(([key, item]) => `${dotted([key])} = ${inline(item)}`);
  return `{ ${pairs.join(", ")} }`;
}

function dotted(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join(".");
}

function tryParse(text: string): JsonObject | undefined {
  try {
    return parseToml(text);
  } catch {
    return undefined;
  }
}

/** The one chain of keys in a document that has a single header or key. */
function pathIn(value: Json | undefined): Path {
  const [entry] = Object.entries(isJsonObject(value) ? value : {});
  return entry ? [entry[0], ...pathIn(entry[1])] : [];
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((key, at) => path[at] === key);
}
