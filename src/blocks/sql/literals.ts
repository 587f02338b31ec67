// Writes a template's values into SQL as constants. A parameter would not do: a script, a `CREATE`, a `SET` and an
// `INTERVAL '…'` take none.

import type { Part, ValuePart } from "../../template/parts.ts";
import { MARK, Marked, refuse } from "../values.ts";
import { type Around, NOT_A_LIST, OPENS_LIST, writeBare } from "./bare-value.ts";
import type { Engine } from "./driver.ts";
import { placesOf } from "./places.ts";
import { textLiteral } from "./quoting.ts";
import { tokenize } from "./tokens.ts";

/** Our escaping needs these settings. Others change what a backslash means, or (like GBK) make it half of a character. */
const USUAL_READING: Record<Engine, string> = {
  sqlite: "",
  postgresql: "SET standard_conforming_strings = on; SET client_encoding = 'UTF8'",
  mariadb: "SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), character_set_client = utf8mb4",
};
const DEPENDS_ON_READING = /\\|\P{ASCII}`/u;
/** In MariaDB, a `SET` in a script changes how the rest of that script is parsed. */
const CHANGES_READING = /(^|;|\/\*M?!\d*)\s*SET\b[^;\0]*\b(gbk|gb18030|big5|sjis|cp932|NO_BACKSLASH_ESCAPES)\b/im;
/** How many tokens on each side of a value are looked at. */
const REACH = 24;

export function withLiterals(parts: Part[], engine: Engine): string {
  const marked = new Marked(parts);
  const text = rewrite(marked.text, marked, engine);
  const beforeValues = marked.text.slice(0, marked.text.lastIndexOf(MARK) + 1);
  if (engine === "mariadb" && DEPENDS_ON_READING.test(text) && CHANGES_READING.test(beforeValues)) {
    throw new Error("A SET in this script changes how the values after it are read. Pass them in params.");
  }
  return text;
}

/** What to run first, so that the server reads the constants in this text as they were written. */
export function usualReadingOf(text: string, engine: Engine): string {
  return DEPENDS_ON_READING.test(text) ? USUAL_READING[engine] : "";
}

function rewrite(sql: string, marked: Marked, engine: Engine): string {
  const tokens = tokenize(sql, engine);
  const spelled = (from: number, to: number): string =>
    tokens
      .slice(Math.max(0, from), to)
      .map(({ kind, text }) => (kind === "blank" ? " " : /^[eE]?'|^\$\w*\$/.test(text) ? "''" : text))
      .join("")
      .replace(/ +/g, " ");
  const hasRunComment = tokens.some(({ kind, text }) => kind === "code" && text.startsWith("/*"));
  const places = placesOf(tokens, engine);
  const written = tokens.map((token, at) => {
    const { kind, text } = token;
    if (!text.includes(MARK)) return text;
    if (kind === "blank") return marked.drop(text);
    const around = {
      before: spelled(at - REACH, at),
      after: spelled(at + 1, at + REACH),
      place: places.get(token) ?? "other",
    };
    const filled = text === MARK ? writeBare(marked.take(), around, engine) : inQuotes(text, around, marked, engine);
    // MariaDB skips a `/*!` comment for a later version without looking for strings in it.
    return hasRunComment && engine === "mariadb" ? withoutCommentEnds(filled) : filled;
  });
  return written.join("");
}

function withoutCommentEnds(quoted: string): string {
  if (quoted.startsWith("`") && quoted.includes("*/")) throw new Error("A name cannot hold */ beside a /*! comment.");
  return quoted.replaceAll("*/", "*\\/");
}

function inQuotes(token: string, around: Around, marked: Marked, engine: Engine): string {
  if (token.startsWith("$")) return inDollarQuotes(token, around, marked);
  const mark = token.charAt(/^e/i.test(token) ? 1 : 0);
  const fill = (text: string, escaped: (part: ValuePart) => string): string =>
    marked.fill(text, (part) => {
      const isJoined = /\bjoin\b/.test(part.source) && part.text.includes(`${mark},`);
      if (isJoined && OPENS_LIST.test(around.before)) refuse(part, NOT_A_LIST);
      return escaped(part);
    });
  const doubled = ({ text }: ValuePart): string => text.replaceAll(mark, mark + mark);
  if (mark === "[") {
    return fill(token, (part) =>
      part.text.includes("]") ? refuse(part, "holds a ]. Put it in double quotes.") : part.text,
    );
  }
  if (/^e/i.test(token) || (engine === "mariadb" && mark !== "`")) {
    // A backslash of the author's must not escape the start of the value.
    const own = token.replace(/\\./gs, (pair) => (pair.endsWith(MARK) ? `\\${pair}` : pair));
    return fill(own, (part) => doubled(part).replaceAll("\\", "\\\\"));
  }
  const filled = fill(token, doubled);
  // PostgreSQL joins a string to an E'…' on the line before it, and then reads its backslashes as escapes too.
  const mayEscape = engine === "postgresql" && mark === "'" && filled.includes("\\") && /(''|\0) $/.test(around.before);
  return mayEscape ? `E${filled.replaceAll("\\", "\\\\")}` : filled;
}

/** Rewrites `$$…$$` as an ordinary string, so that no value can end it. The body of a `DO` or a function is read as SQL. */
function inDollarQuotes(token: string, { before, after }: Around, marked: Marked): string {
  const tag = token.slice(0, token.indexOf("$", 1) + 1);
  if (!token.slice(tag.length).endsWith(tag)) throw new Error(`The SQL has a ${tag} that is never closed.`);
  const inside = token.slice(tag.length, -tag.length);
  const isBody = /\b(DO( LANGUAGE \S+)?|AS) ?$/i.test(before);
  const statement = `${before.split(";").at(-1)} ${after.split(";")[0]}`;
  if (isBody && /\bLANGUAGE (?!(plpg)?sql\b)\w/i.test(statement)) {
    refuse(marked.take(), "stands in code of another language. Pass it as an argument, or end it in | safe.");
  }
  return ` ${textLiteral(isBody ? rewrite(inside, marked, "postgresql") : marked.fill(inside), "postgresql")}`;
}
