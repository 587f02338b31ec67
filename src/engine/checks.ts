// What an entry of `verify` asks of its command.
import { clip, quote } from "../base/text.ts";
import type { Check } from "./plan.ts";
import type { Evidence } from "./run.ts";

/** The usual ways in which a shell turns a failure into a pass. Each captures the command that is to fail. */
const INVERSIONS = [/(?:^|[;&|({\n])\s*!\s+(.*)/g, /(?:^|[;&|({\n])([^;&|({\n]*)&&\s*exit\s+1\b/g];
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
  return (expect ? [command] : invertedIn(command)).some((failing) => !SEARCH.test(failing));
}

/** What a check asks beyond an exit with 0 in the run's folder, as the end of a sentence. */
export function demandsOf({ folder, expect, contains }: Check): string | undefined {
  const demands = [folder && `runs in ${folder}`, expect && "must fail", contains && `must print ${quote(contains)}`];
  return demands.some(Boolean) ? `${demands.filter(Boolean).join(" and ")}.` : undefined;
}

/** How a check that was written as text can pass though something in it failed, and the map that cannot. */
export function caveatOf(entry: string): string | undefined {
  const syntax = entry.replace(INERT, (found) => (/^(#|\\\n)/.test(found) ? "" : "_")).trim();
  const asMap = (run: string, more = ""): string =>
    `Write { run: ${JSON.stringify(clip(run.trim(), 1000))}${more} } instead.`;
  const inverted = expectsFailure({ command: syntax }) && invertedIn(entry)[0];
  if (inverted)
    return `This check also passes when its program is missing or is killed. ${asMap(inverted, ", expect: failure")}`;
  const hasSeveral = /(?<![&|]\s*)\n|(?<!;);(?!;|\s*((then|do|else|elif|fi|done|esac)\b|\}|$))/.test(syntax);
  const hiding =
    (/&>/.test(syntax) && "sh reads &> as the end of a command, and does not wait for it") ||
    (/(?<![|>])\|(?!\|)/.test(syntax) && !/pipefail/.test(syntax) && "only the last part of a pipe counts") ||
    (hasSeveral && !/^set -\w*e/m.test(syntax) && "only the last of its commands counts");
  return hiding ? `This check can hide a failure, since ${hiding}. ${asMap(entry)}` : undefined;
}

export function caveatIn({ command, met }: Evidence): string | undefined {
  return met === undefined ? caveatOf(command) : undefined;
}

function invertedIn(command: string): string[] {
  return INVERSIONS.flatMap((form) => Array.from(command.matchAll(form), ([, inverted = ""]) => inverted));
}
