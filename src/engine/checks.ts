// What an entry of `verify` asks of its command.
import { asWritten, outerCommandsIn, type ShellCommand, textsOf } from "../base/shell-commands.ts";
import { clip, quote } from "../base/text.ts";
import { type Check, commandOf } from "./plan.ts";
import type { Evidence } from "./run.ts";

/** That one of these finds nothing is a success, as in `! grep TODO src`. */
const SEARCH = /^((git\s+)?[ef]?grep|rg|test|\[\[?)\s/;
const CONDITION = /^(if|elif|while|until|test|\[\[?)$/;
/** The `;` before one of these is grammar, and ends no command of its own. */
const CONTINUATION = /^(then|do|else|elif|fi|done|esac|\})$/;
/** As in `timeout 60 bash -ec '...'`. It captures the script. */
const SHELL_WITH_SCRIPT = /(?:^|[ /])(?:ba|da|z)?sh (?:-\S+ |pipefail )*?-[a-z]*c (.*)/s;

/** What a check asks beyond an exit with 0 in the run's folder, as the end of a sentence. */
export function demandsOf({ folder, expect, contains }: Check): string | undefined {
  const demands = [
    folder && `runs in ${quote(folder)}`,
    expect && "must fail",
    contains && `must print ${quote(contains)}`,
  ];
  return demands.some(Boolean) ? `${demands.filter(Boolean).join(" and ")}.` : undefined;
}

/** How a check can pass though something in it failed, and what to write instead. */
export function caveatOf(check: string | Pick<Check, "run">): string | undefined {
  const command = commandOf(check);
  const parts = outerCommandsIn(command);
  if (escapesStrictBash(parts))
    return "This check can hide a failure, since not even bash -e stops at one before && or after !. Make each line a check of its own.";
  return typeof check === "string" ? caveatOfText(command, parts) : undefined;
}

export function caveatIn({ command, met }: Evidence): string | undefined {
  return caveatOf(met === undefined ? command : { run: command });
}

function caveatOfText(command: string, parts: ShellCommand[]): string | undefined {
  const mapOf = (run: string, more = ""): string => `{ run: ${JSON.stringify(clip(run.trim(), 1000))}${more} }`;
  const inverted = invertedIn(command).find(isNoSearch);
  if (inverted) {
    const map = mapOf(inverted, ", expect: failure");
    const isAlone = command.replace(/^\s*!?\s*/, "").startsWith(inverted.trim());
    const advice = isAlone ? `Write ${map} instead.` : `Give the part that is to fail a check of its own, like ${map}.`;
    return `This check also passes when its program is missing or is killed, and a proof needs it to pass on the final code. ${advice}`;
  }
  const hiding = howShHides(parts);
  return hiding && `This check can hide a failure, since ${hiding}. Write ${mapOf(command)} instead.`;
}

function howShHides(parts: ShellCommand[]): string | undefined {
  const settings = parts.filter((part) => programOf(part) === "set").flatMap(textsOf);
  if (parts.some(({ redirections }) => redirections.some((operator) => operator.startsWith("&>"))))
    return "sh reads &> as the end of a command, and does not wait for it";
  if (parts.some(({ joint }) => joint === "|") && !parts.flatMap(textsOf).includes("pipefail"))
    return "only the last part of a pipe counts";
  const hasSeveral = parts
    .slice(1)
    .some((part) => part.joint === "\n" || (part.joint === ";" && !CONTINUATION.test(programOf(part))));
  return hasSeveral && !settings.some((word) => /^-\w*e/.test(word))
    ? "only the last of its commands counts"
    : undefined;
}

/** Of a line before the last. One that is a condition, or has an `||`, is meant to go on. */
function escapesStrictBash(parts: ShellCommand[]): boolean {
  const lines: { program: string; joints: (string | undefined)[] }[] = [];
  for (const part of parts) {
    const line = part.joint === ";" || part.joint === "\n" ? undefined : lines.at(-1);
    if (line) line.joints.push(part.joint);
    else lines.push({ program: programOf(part), joints: [] });
  }
  return lines
    .slice(0, -1)
    .filter(({ program, joints }) => !CONDITION.test(program) && !joints.includes("||"))
    .some(({ program, joints }) => program === "!" || joints.includes("&&"));
}

/** Only for a warning. What is to fail, in the usual ways of turning a failure into a pass: `! command` and `command && exit 1`. */
function invertedIn(script: string): string[] {
  return outerCommandsIn(script).flatMap((part, at, parts) => {
    const words = programOf(part) === "{" ? part.words.slice(1) : part.words;
    const next = parts[at + 1];
    if (words[0]?.text === "!") return /.*/.exec(script.slice(words[0].end).trimStart()) ?? [];
    if (next?.joint === "&&" && textsOf(next).join(" ") === "exit 1") return asWritten(script, words);
    const [, inner = ""] = SHELL_WITH_SCRIPT.exec(words.map(({ text }) => text).join(" ")) ?? [];
    return invertedIn(inner);
  });
}

function programOf({ words }: ShellCommand): string {
  return words[0]?.text ?? "";
}

function isNoSearch(command: string): boolean {
  return !SEARCH.test(command);
}
