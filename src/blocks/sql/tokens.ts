import type { Engine } from "./driver.ts";

/** The styles of placeholder. If a text seems to mix them, the earlier one is preferred. */
export const STYLES = ["numbered", "format", "question", "named"] as const;

export interface Token {
  kind: "code" | "blank" | "semicolon" | (typeof STYLES)[number];
  text: string;
}

type Rule = [Token["kind"], RegExp];

const rule = (kind: Token["kind"], ...patterns: RegExp[]): Rule => [
  kind,
  new RegExp(patterns.map(({ source }) => source).join("|"), "suy"),
];

// A string or comment that is never closed runs to the end.
const SINGLE_QUOTED = /'(?:[^']+|'')*'?/;
const DOUBLE_QUOTED = /"(?:[^"]+|"")*"?/;
const BACKTICKED = /`(?:[^`]+|``)*`?/;
const BLOCK_COMMENT = /\/\*.*?(?:\*\/|$)/;
const LINE_COMMENT = /--[^\n]*/;

const OWN_RULES: Record<Engine, Rule[]> = {
  sqlite: [
    rule("blank", LINE_COMMENT, BLOCK_COMMENT),
    rule("code", SINGLE_QUOTED, DOUBLE_QUOTED, BACKTICKED, /\[[^\]]*\]?/),
    rule("numbered", /\?\d+/),
    rule("named", /[@$][\p{L}_][\p{L}\d_]*/u),
  ],
  postgresql: [
    rule("blank", LINE_COMMENT),
    rule("code", /\$([\p{L}_][\p{L}\d_]*|)\$.*?(?:\$\1\$|$)/u, /[eE]'(?:[^'\\]+|\\.|'')*'?/),
    rule("code", SINGLE_QUOTED, DOUBLE_QUOTED, /::|@\?|\?&|\?\|(?!\|)/),
  ],
  mariadb: [
    // The server runs what `/*!` encloses.
    rule("code", /\/\*M?!/),
    rule("blank", /--(?=\s|$)[^\n]*/, /#[^\n]*/, BLOCK_COMMENT),
    rule("code", /'(?:[^'\\]+|\\.|'')*'?/, /"(?:[^"\\]+|\\.|"")*"?/, BACKTICKED),
  ],
};

const COMMON_RULES = [
  rule("blank", /\s+/),
  rule("semicolon", /;/),
  rule("numbered", /\$\d+/),
  rule("format", /%s(?![\p{L}\d_])/u),
  rule("question", /\?/),
  // A colon after a value is a slice or a label, as in `list[1:n]`.
  rule("named", /(?<![\p{L}\d_\])]):[\p{L}_][\p{L}\d_]*/u, /%\([\p{L}\d_]+\)s/u),
  rule("code", /[\p{L}\d_][\p{L}\d_$]*/u, /./),
];

/** Splits SQL just finely enough to tell placeholders and semicolons from their look-alikes. Nothing is dropped. */
export function tokenize(sql: string, engine: Engine): Token[] {
  const rules = [...OWN_RULES[engine], ...COMMON_RULES];
  const tokens: Token[] = [];
  for (let at = 0; at < sql.length; ) {
    const token = engine === "postgresql" && sql.startsWith("/*", at) ? nestedComment(sql, at) : match(rules, sql, at);
    tokens.push(token);
    at += token.text.length;
  }
  return tokens;
}

function match(rules: Rule[], sql: string, at: number): Token {
  for (const [kind, pattern] of rules) {
    pattern.lastIndex = at;
    if (pattern.test(sql)) return { kind, text: sql.slice(at, pattern.lastIndex) };
  }
  return { kind: "code", text: sql.slice(at) };
}

function nestedComment(sql: string, at: number): Token {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = at;
  let depth = 0;
  for (const { 0: mark, index } of sql.matchAll(marks)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return { kind: "blank", text: sql.slice(at, index + 2) };
  }
  return { kind: "blank", text: sql.slice(at) };
}
