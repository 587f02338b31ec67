// `sh -c`, `python3 -c` and their like run the text that they are given, so a value in that text could become code.
// Such a value is passed on unchanged if it can only be data there, and is refused otherwise.

import { commandsIn, type ShellCommand, textsOf } from "../../base/shell-commands.ts";
import type { ValuePart } from "../../template/parts.ts";
import { MARK, type Marked, refuse } from "../values.ts";
import { unquoted, withoutLineEnds } from "./words.ts";

interface Language {
  /** Matches each string, each comment, and each value outside them. */
  tokens: RegExp;
  /** `before` is the part of the token that comes before the value. */
  isData(value: ValuePart, before: string, token: string): boolean;
}

/** A mark with the number of its value. */
const VALUE = /\0(\d+)\0/g;
const LONE_VALUE = /^\s*\0(\d+)\0\s*$/;
const STRING = /(?:\b[rbf]{1,2})?("""|'''|["'`])(?:\\[\s\S]|[^\\])*?(?:\1|$)/i;
/** What follows a blank in `NAME=a b` is a command. */
const ASSIGNMENT = /(?=\w+=)(?<=(?:^|[;&|(\n]|\w=\S*\s)\s*)[^\s'"`;&|]+/;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?(?<delimiter>[\w.-]+)(?![\w.-])[\s\S]*?\n\t*\k<delimiter>(?=\n|$)/;
/** All that follows any other `<<`. It starts at the second `<`, so it is not taken for a here-document. */
const UNREAD = /(?<=(?<!<)<)<(?!<)[\s\S]*/;
const IN_HERE_DOCUMENT = /^<<-?[ \t]*(["'\\]?)([\w.-]+).*\n/;
const CLOSED_SUBSTITUTION = /\$\((?:[^()"'`\\]|'[^']*')*\)|`[^`\\]*`/g;
const NAME_OR_ARITHMETIC = /^([\p{L}\w./+-]*|not in|is not|(?:[\d\s+\-*/%()<>=!.,&|^~]|(?<=\d)e(?=[+-]?\d))*)$/u;
/** A slash opens one only where it could not divide. */
const REGEXP =
  /\/(?<=(?:^|[(,=:[!&|?{};>~\n]|\b(?:return|case|if|unless|while|and|or|not|grep|split))\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\//;
/** `s/a/b/g` in sed or Perl, with any delimiter but a bracket. */
const SUBSTITUTION =
  /(?<![a-z])[sy](?<by>[^\w\s\\\0(){}[\]<>])(?:\\.|\[(?:\[:\w+:|[^\]])*\]|(?!\k<by>)[^\\[])*\k<by>(?:\\[\s\S]|(?!\k<by>)[^\\])*\k<by>[^\Ww]*/;
const SED_ADDRESS = /\/(?:\\.|\[[^\]]*\]|[^/\\[])*\/|\\(?<at>\W).*?\k<at>/;
/** A comment, or a command that takes the rest of its line as text. A label's letters are no commands. */
const SED_TEXT = /(?:#|(?<![:a-z] ?)[aicrw])(?:(?<=\\)\n|.)*/;
/** `m/a/` or `qq|a|`. */
const PERL_QUOTE = /\b(?:m|q[qr]?)(?<quote>[/|!#])(?:\\.|(?!\k<quote>)[^\\])*\k<quote>/;
const PERL_VARIABLE = /[$@%]#?\w+/;
/** Perl runs what stands in the brackets of `@{…}`, `$a[…]` and `(?{…})`, even within a string. */
const PERL_CODE = /[$@][\w$#:>-]*[[{]|\([?*]+\{/;
const tokensOf = (...patterns: RegExp[]): RegExp =>
  new RegExp([...patterns, VALUE].map(({ source }) => source).join("|"), "gi");

const SHELL: Language = {
  tokens: tokensOf(
    /\\[^\0]|\$?'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?|`[^`]*`?|(?<!\S)#.*/,
    HERE_DOCUMENT,
    UNREAD,
    ASSIGNMENT,
  ),
  isData({ kind, text }, before) {
    if (before.startsWith("#")) return !text.includes("\n");
    if (before.startsWith("'")) return !text.includes("'");
    // A substitution that is still open is not read further, so the strictest rule applies in it.
    const isText = !/`|\$\(/.test(withoutEscapes(before).replace(CLOSED_SUBSTITUTION, ""));
    const expands = /[`\\]|\$[\w({]|\$$/.test(withoutEscapes(text)) || (before.endsWith("$") && /^[([{]/.test(text));
    const [, isQuoted, delimiter] = IN_HERE_DOCUMENT.exec(before) ?? [];
    if (delimiter && (isQuoted || isText)) return !mayEnd(delimiter, text) && (Boolean(isQuoted) || !expands);
    if (before.startsWith('"') && isText) return !expands && !withoutEscapes(text).includes('"');
    if (kind === "word") return true;
    return !(/^\w+=/.test(before) && /\s/.test(text)) && !/[;&|<>()$`'"\\\n]|(?<!\S)#/.test(text);
  },
};
const PYTHON: Language = { tokens: tokensOf(STRING, /#.*/), isData: isDataInScript };
const JAVASCRIPT: Language = { tokens: tokensOf(STRING, /\/\/.*|\/\*[\s\S]*?\*\//, REGEXP), isData: isDataInScript };
const AWK: Language = { tokens: tokensOf(STRING, /#.*/, REGEXP), isData: isDataInScript };
const SED: Language = {
  tokens: tokensOf(SUBSTITUTION, SED_ADDRESS, SED_TEXT),
  isData({ text }, before, token) {
    // The flag `e` runs what a substitution gives.
    if (!before || /^s.*\W\w*e\w*$/s.test(token)) return /^[\d\s,$~+]*$/.test(text);
    return staysBefore("\n", text) && staysBefore(/^(?:[sy\\]|(?=\/))(\W)/.exec(before)?.[1] ?? "\n", text);
  },
};
const PERL: Language = {
  tokens: tokensOf(STRING, PERL_VARIABLE, SUBSTITUTION, PERL_QUOTE, /(?<!\$)#.*/, REGEXP),
  isData(value, before, token) {
    if (!before.startsWith("'") && PERL_CODE.test(withoutEscapes(value.text))) return false;
    if (/^`|^s.*\W\w*e\w*$/s.test(token)) return /^[\w.-]*$/.test(value.text);
    const delimiter = /^(?:[msy]|q[qr]?)(\W)/.exec(before)?.[1];
    return delimiter ? staysBefore(delimiter, value.text) : isDataInScript(value, before);
  },
};
const SQL: Language = {
  tokens: tokensOf(/\be'(?:\\.|''|[^'\\])*'?|'[^']*'?|"[^"]*"?|--.*/),
  isData({ text }, before) {
    if (before.startsWith("--")) return !/[\n\r]/.test(text);
    if (/^e/i.test(before)) return staysBefore("'", withoutEscapes(text).replaceAll("''", "_"));
    if (before) return !text.replaceAll(before.charAt(0).repeat(2), "").includes(before.charAt(0));
    return /^(?!.*--)([\p{L}\w./-]*|[\d\s,.+*()-]*)$/su.test(text.replace(/'[^'\\]*'/g, "0").trim());
  },
};

/** The program's name, its option that is followed by code, and its other options that take an argument. */
const INTERPRETERS: [name: RegExp, runs: RegExp, takesArgument: RegExp, Language][] = [
  [/(^|[\\/])(ba|da|k|z)?sh(\.exe)?$/, /^-[a-z]*c[a-z]*$/, /^-[a-z]*o$/i, SHELL],
  [/(^|[\\/])python[\d.]*(\.exe)?$/, /^-[A-Za-z]*c$/, /^-[WX]$/, PYTHON],
  [/(^|[\\/])node(\.exe)?$/, /^-(e|pe?|-eval|-print)$/, /^-(r|-require|-import|-input-type)$/, JAVASCRIPT],
];
/** These take code after each such option, wherever it stands. Without one, it is their first operand or their input. */
const TOOLS: [name: RegExp, runs: RegExp, otherwise: "operand" | "input", Language][] = [
  [/(^|[\\/])[gmn]?awk(\.exe)?$/, /^(-e$|--source(=|$))/, "operand", AWK],
  [/(^|[\\/])g?sed(\.exe)?$/, /^(-[nErsuz]*e(?![a-z]{2})|--expression(=|$))/, "operand", SED],
  [/(^|[\\/])perl(\.exe)?$/, /^-[\dalnpsw]*[eE]$/, "input", PERL],
  [/(^|[\\/])psql(\.exe)?$/, /^(-[AXqtw]*c$|--command(=|$))/, "input", SQL],
];
const BEFORE_PROGRAM = /^(!|\{|if|then|elif|else|while|until|do|time|exec|sudo|\w+=.*)$/s;
const SSH_TAKES_ARGUMENT = /^-\w*[BbcDEeFIiJLlmOoPpQRSWw]$/;

export function checkInnerPrograms({ text, values }: Marked): void {
  let count = 0;
  const numbered = text.replaceAll(MARK, () => `${MARK}${count++}${MARK}`);
  if (count > 0) checkScript(numbered, values);
}

function checkScript(script: string, given: ValuePart[]): void {
  // This shell removes the quotes that `| quote` put around a bare value.
  const bare = new Set(script.match(SHELL.tokens));
  const values = given.map((value, number) => (bare.has(`${MARK}${number}${MARK}`) ? unquoted(value) : value));
  const commands = commandsIn(script);
  for (const [at, command] of commands.entries()) {
    const [written, language] = programOf(command) ?? [];
    if (!written || !language || LONE_VALUE.test(written)) continue;
    // A value in a `$(…)` is an argument of that command, and no part of the program.
    const substituted = commands.slice(at + 1).flatMap((later) => [...textsOf(later), ...later.input]);
    const program = written.replace(VALUE, (mark) => (substituted.some((word) => word.includes(mark)) ? "" : mark));
    checkValues(program, language, values);
    if (language === SHELL) checkScript(program, values);
  }
}

function checkValues(program: string, { tokens, isData }: Language, values: ValuePart[]): void {
  for (const { 0: token, index: start } of program.matchAll(tokens)) {
    for (const { 0: mark, 1: number, index } of token.matchAll(VALUE)) {
      const value = values[Number(number)] as ValuePart;
      const endsLine = /^[ \t]*(\n|$)/.test(program.slice(start + index + mark.length));
      const before = token.slice(0, index);
      // The author's backslash escapes the value's first character.
      const backslash = withoutEscapes(before).endsWith("\\") ? "\\" : "";
      const text = backslash + (endsLine ? withoutLineEnds(value.text) : value.text);
      if (isData({ ...value, text }, before, token)) continue;
      refuse(
        value,
        "would run as code in the program that it is part of. Pass it as an argument or in env, or end it in | safe.",
      );
    }
  }
}

/** The text that a command would run as code. */
function programOf(command: ShellCommand): [string | undefined, Language] | undefined {
  const words = textsOf(command);
  const input = command.input.at(-1) ?? command.pipedFrom?.input.at(-1);
  const [name, ...args] = words.slice(words.findIndex((word) => !BEFORE_PROGRAM.test(word)));
  if (name === "eval") return [args.join(" "), SHELL];
  if (name === "trap") return [operandsOf(args)[0], SHELL];
  if (name === "ssh") {
    const remote = operandsOf(args, SSH_TAKES_ARGUMENT).slice(1).join(" ");
    return [/^((sudo )?(ba)?sh( -\w+)*)?$/.test(remote) ? input : remote, SHELL];
  }
  // An interpreter may follow any wrapper, such as `xargs` or `docker exec`.
  for (const [at, word] of words.entries()) {
    const rest = words.slice(at + 1);
    const tool = TOOLS.find(([pattern]) => pattern.test(word));
    const code = tool && codeGivenTo(tool, rest, input);
    if (code) return [code, tool[3]];
    const [, runs, takesArgument, language] = INTERPRETERS.find(([pattern]) => pattern.test(word)) ?? [];
    if (!language) continue;
    const operands = operandsOf(rest, takesArgument);
    if (rest.slice(0, rest.length - operands.length).some((option) => runs?.test(option)))
      return [operands[0], language];
    if (operands.length === 0 || operands[0] === "-") return [input, language];
  }
  return undefined;
}

function codeGivenTo(
  [, runs, otherwise, language]: (typeof TOOLS)[number],
  args: string[],
  input?: string,
): string | undefined {
  const pieces = args.flatMap((arg, at) => (runs.test(arg) ? arg.replace(runs, "") || (args[at + 1] ?? "") : []));
  if (pieces.length > 0) return pieces.filter((piece) => !LONE_VALUE.test(piece)).join("\n");
  if (args.some((arg) => /^(-[nEr]*f$|--file)/.test(arg))) return undefined;
  // BSD's `sed -i ''` has an empty argument.
  const [operand] = language === AWK ? operandsOf(args, /^(-[Fiv]|--assign)$/) : operandsOf(args.filter(Boolean));
  if (otherwise === "operand") return operand;
  // A Perl script's input is its data.
  return language === PERL && operand && operand !== "-" ? undefined : input;
}

/** The arguments that follow the options. */
function operandsOf(args: string[], takesArgument?: RegExp): string[] {
  let at = 0;
  while (/^-./.test(args[at] ?? "")) at += takesArgument?.test(args[at] ?? "") ? 2 : 1;
  return args.slice(at);
}

/** In Python or JavaScript. A value must not end its string or comment, and outside those it must be a literal or a name. */
function isDataInScript({ text }: ValuePart, before: string): boolean {
  if (/^(#|\/[/*])/.test(before)) return !/[\n\r\u2028\u2029]|\*\//.test(text);
  if (before.startsWith("/")) return !/^\*|[/[\\]/.test(withoutEscapes(text).replace(/\[[^\]/]*\]/g, ""));
  const [, prefix = "", mark] = /^(\w*)("""|'''|["'`])/.exec(before) ?? [];
  const opensCode = mark === "`" ? "${" : /f/i.test(prefix) ? "{" : undefined;
  const plain = withoutEscapes(text);
  if (!mark || (opensCode && before.lastIndexOf(opensCode) > before.lastIndexOf("}"))) {
    const structure = plain.replace(
      /""(?!")|''(?!')|"[^"\n]+"|'[^'\n]+'|\b(true|false|null|none|\d+e)\b|\d+e\d+/gi,
      "",
    );
    return NAME_OR_ARITHMETIC.test(text.trim()) || /^[\d\s[\]{},:.+-]*$/.test(structure);
  }
  const endsString = plain.includes(mark) || plain.endsWith(mark.charAt(0)) || plain.endsWith("\\");
  return !endsString && !(opensCode && text.includes(opensCode));
}

/** Whether the text neither holds the delimiter that ends it, nor escapes that. */
function staysBefore(delimiter: string, text: string): boolean {
  return !withoutEscapes(text).includes(delimiter) && !withoutEscapes(text).endsWith("\\");
}

/** Whether the text could end a here-document, alone or joined to the value beside it. */
function mayEnd(delimiter: string, text: string): boolean {
  const lines = text.split("\n").map((line) => line.replace(/\\$/, "").trim());
  return lines.length === 1 ? lines[0] === delimiter : lines.some((line) => line && delimiter.includes(line));
}

/** Only a backslash at the very end is left. */
function withoutEscapes(text: string): string {
  return text.replace(/\\./gs, "_");
}
