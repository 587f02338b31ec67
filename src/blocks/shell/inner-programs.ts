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
  isData(value: ValuePart, before: string): boolean;
}

/** A mark with the number of its value. */
const VALUE = /\0(\d+)\0/g;
const LONE_VALUE = /^\s*\0(\d+)\0\s*$/;
const STRING = /(?:\b[rbf]{1,2})?("""|'''|["'`])(?:\\[\s\S]|[^\\])*?(?:\1|$)/i;
/** What follows a blank in `NAME=a b` is a command. */
const ASSIGNMENT = /(?=\w+=)(?<=(?:^|[;&|(\n]|\w=\S*\s)\s*)[^\s'"`;&|]+/;
const tokensOf = (...patterns: RegExp[]): RegExp =>
  new RegExp([...patterns, VALUE].map(({ source }) => source).join("|"), "gi");

const SHELL: Language = {
  // Backticks, and all that follows a here-document, are not read further. The strictest rule applies there.
  tokens: tokensOf(/\\[^\0]|\$?'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?|`[^`]*`?|(?<!\S)#.*|<<[\s\S]*/, ASSIGNMENT),
  isData({ kind, text }, before) {
    if (before.startsWith("#")) return !text.includes("\n");
    if (before.startsWith("'")) return !text.includes("'");
    if (/^"(?!.*(`|\$\())/s.test(before)) return !/["`\\]|\$[\w({]|\$$/.test(withoutEscapes(text));
    if (kind === "word") return true;
    return !(/^\w+=/.test(before) && /\s/.test(text)) && !/[;&|<>()$`'"\\\n]|(?<!\S)#/.test(text);
  },
};
const PYTHON: Language = { tokens: tokensOf(STRING, /#.*/), isData: isDataInScript };
const JAVASCRIPT: Language = { tokens: tokensOf(STRING, /\/\/.*|\/\*[\s\S]*?\*\//), isData: isDataInScript };

/** The program's name, its option that is followed by code, and its other options that take an argument. */
const INTERPRETERS: [name: RegExp, runs: RegExp, takesArgument: RegExp, Language][] = [
  [/(^|[\\/])(ba|da|k|z)?sh(\.exe)?$/, /^-[a-z]*c[a-z]*$/, /^-[a-z]*o$/i, SHELL],
  [/(^|[\\/])python[\d.]*(\.exe)?$/, /^-[A-Za-z]*c$/, /^-[WX]$/, PYTHON],
  [/(^|[\\/])node(\.exe)?$/, /^-(e|pe?|-eval|-print)$/, /^-(r|-require|-import|-input-type)$/, JAVASCRIPT],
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
      if (isData({ ...value, text: endsLine ? withoutLineEnds(value.text) : value.text }, token.slice(0, index)))
        continue;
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
    const [, runs, takesArgument, language] = INTERPRETERS.find(([pattern]) => pattern.test(word)) ?? [];
    if (!language) continue;
    const rest = words.slice(at + 1);
    const operands = operandsOf(rest, takesArgument);
    if (rest.slice(0, rest.length - operands.length).some((option) => runs?.test(option)))
      return [operands[0], language];
    if (operands.length === 0 || operands[0] === "-") return [input, language];
  }
  return undefined;
}

/** The arguments that follow the options. */
function operandsOf(args: string[], takesArgument?: RegExp): string[] {
  let at = 0;
  while (/^-./.test(args[at] ?? "")) at += takesArgument?.test(args[at] ?? "") ? 2 : 1;
  return args.slice(at);
}

/** In Python or JavaScript. A value must not end its string or comment, and outside those it must be a literal or a name. */
function isDataInScript({ text }: ValuePart, before: string): boolean {
  if (/^[#/]/.test(before)) return !/[\n\r\u2028\u2029]|\*\//.test(text);
  const [, prefix = "", mark] = /^(\w*)("""|'''|["'`])/.exec(before) ?? [];
  const opensCode = mark === "`" ? "${" : /f/i.test(prefix) ? "{" : undefined;
  const plain = withoutEscapes(text);
  if (!mark || (opensCode && before.lastIndexOf(opensCode) > before.lastIndexOf("}"))) {
    const structure = plain.replace(
      /""(?!")|''(?!')|"[^"\n]+"|'[^'\n]+'|\b(true|false|null|none|\d+e)\b|\d+e\d+/gi,
      "",
    );
    return /^[\w./+-]*$|^[\d\s+\-*/%()<>=!.,]*$/.test(text.trim()) || /^[\d\s[\]{},:.+-]*$/.test(structure);
  }
  const endsString = plain.includes(mark) || plain.endsWith(mark.charAt(0)) || plain.endsWith("\\");
  return !endsString && !(opensCode && text.includes(opensCode));
}

/** Only a backslash at the very end is left. */
function withoutEscapes(text: string): string {
  return text.replace(/\\./gs, "_");
}
