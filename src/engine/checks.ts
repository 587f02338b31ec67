// What an entry of `verify` asks of its command.
import { clip, quote } from "../base/text.ts";
import { type Check, commandOf } from "./plan.ts";
import type { Evidence } from "./run.ts";

/** The usual ways in which a shell turns a failure into a pass. Each captures the command that is to fail. */
const INVERSIONS = [/(?:^|[;&|({\n])\s*!\s+(?=(.*))/g, /(?:^|[;&|({\n])([^;&|({\n]*)&&\s*exit\s+1\b/g];
/** That one of these finds nothing is a success, as in `! grep TODO src`. */
const SEARCH = /^\s*((git\s+)?[ef]?grep|rg|test|\[\[?)\s/;
/** What a shell does not read as its own syntax: an escaped character, a quotation, a comment. */
const INERT = /\\[\s\S]|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|(?<=^|\s)#.*/g;
const LAST_SIGNAL = 64;

/** It ran, and it was the command itself that said no. A shell gives 126 and 127 for no program, and more for a signal. */
export function hasFailedItself({ exitCode, timedOut }: Pick<Evidence, "exitCode" | "timedOut">): boolean {
  return !timedOut && exitCode !== null && exitCode > 0 && (exitCode < 126 || exitCode > 128 + LAST_SIGNAL);
}

/** Whether a check was met by a failure of the code, which proves nothing of a result. */
export function expectsFailure({ command, expect }: Pick<Evidence, "command" | "expect">): boolean {
  return (expect ? commandsIn(command) : invertedIn(command)).some(isNoSearch);
}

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
  const syntax = syntaxOf(command);
  if (escapesStrictBash(syntax))
    return "This check can hide a failure, since not even bash -e stops at one before && or after !. Make each line a check of its own.";
  return typeof check === "string" ? caveatOfText(command, syntax) : undefined;
}

export function caveatIn({ command, met }: Evidence): string | undefined {
  return caveatOf(met === undefined ? command : { run: command });
}

function caveatOfText(command: string, syntax: string): string | undefined {
  const mapOf = (run: string, more = ""): string => `{ run: ${JSON.stringify(clip(run.trim(), 1000))}${more} }`;
  const inverted = expectsFailure({ command: syntax }) && invertedIn(command).find(isNoSearch);
  if (inverted) {
    const map = mapOf(inverted, ", expect: failure");
    const isAlone = command.replace(/^\s*!?\s*/, "").startsWith(inverted.trim());
    const advice = isAlone ? `Write ${map} instead.` : `Give the part that is to fail a check of its own, like ${map}.`;
    return `This check also passes when its program is missing or is killed. ${advice}`;
  }
  const hasSeveral = /(?<![&|]\s*)\n|(?<!;);(?!;|\s*((then|do|else|elif|fi|done|esac)\b|\}|$))/.test(syntax);
  const hiding =
    (/&>/.test(syntax) && "sh reads &> as the end of a command, and does not wait for it") ||
    (/(?<![|>])\|(?!\|)/.test(syntax) && !/pipefail/.test(syntax) && "only the last part of a pipe counts") ||
    (hasSeveral && !/^set -\w*e/m.test(syntax) && "only the last of its commands counts");
  return hiding ? `This check can hide a failure, since ${hiding}. Write ${mapOf(command)} instead.` : undefined;
}

/** Of a command before the last. One that is a condition, or has an `||`, is meant to go on. */
function escapesStrictBash(syntax: string): boolean {
  const earlier = syntax
    .replace(/([&|])\s*\n/g, "$1 ")
    .replace(/;\s*$/, "")
    .split(/[\n;]/)
    .slice(0, -1);
  return earlier.some((line) => /^\s*!\s|&&/.test(line) && !/^\s*(if|elif|while|until|test|\[\[?)\s|\|\|/.test(line));
}

/** Without its comments, and with `_` for whatever is quoted or escaped. */
function syntaxOf(command: string): string {
  return command.replace(INERT, (found) => (/^(#|\\\n)/.test(found) ? "" : "_")).trim();
}

/** The parts of a list or a pipe, any of which may be the one that fails. */
function commandsIn(command: string): string[] {
  return syntaxOf(command)
    .split(/&&|[|;\n]/)
    .filter((part) => part.trim() !== "");
}

function isNoSearch(command: string): boolean {
  return !SEARCH.test(command);
}

function invertedIn(command: string): string[] {
  return INVERSIONS.flatMap((form) => Array.from(command.matchAll(form), ([, inverted = ""]) => inverted));
}
