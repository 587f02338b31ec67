// Where a shell would let a script's failure pass unnoticed.
import { commandsIn, outerCommandsIn, type ShellCommand, textsOf } from "./shell-commands.ts";

const OPENER = /^(if|while|until|for|select|case|\{)$/;
const CLOSER = /^(fi|done|esac|\})$/;
/** A command follows one of these, with nothing between. */
const LEADER = /^(!|if|while|until|\{|then|do|else|elif|time)$/;
const CONDITION = /^(if|elif|while|until)$/;
const TEST = /^(test|\[\[?|command -v|which|type|hash)( |$)/;
const LEAVES = /^(exit|return|break|continue)( |$)/;
/** To stop at the failure comes to the same. */
const ASKS_FOR_SUCCESS = /^(if \S+ \$\? (-ne|-gt|!=)|(test|\[\[?) \$\? (-eq|==?)) 0( |$)/;
/** The `;` of `${x//;/,}` ends nothing. */
const OPEN_EXPANSION = /\$\{[^}]*$/;

/** Commands that `&&`, `||` and `|` join. A bracket, a loop and their like are each one command of their line. */
interface Line {
  /** The index of its first part. */
  from: number;
  isNegated?: boolean;
  operator?: string;
}

/** Where each line ends that `bash -e` would go past though it failed: one with `&&` or `!`, unless it is a condition. */
export function endsOfLaxLines(script: string): number[] {
  const parts = outerCommandsIn(script);
  const ends: number[] = [];
  const lines = new Map<number, Line>();
  let keywordDepth = 0;
  for (const [at, part] of parts.entries()) {
    const { joint = "", jointPlace = { offset: 0, depth: 0 } } = part;
    let depth = keywordDepth + jointPlace.depth;
    const line = lines.get(depth) ?? { from: Math.max(0, at - 1) };
    const words = textsOf(part);
    for (const deeper of lines.keys()) if (joint && deeper > depth) lines.delete(deeper);
    if (joint === "&&" || joint === "||") lines.set(depth, { ...line, operator: joint });
    else if (joint && joint !== "|") {
      const isTested = words[0] === "then" || words[0] === "do" || readsExitCode(part);
      if ([";", "\n"].includes(joint) && !isTested && isLax(line, parts.slice(line.from, at)))
        ends.push(jointPlace.offset);
      lines.delete(depth);
    }
    for (const word of words) {
      const nesting = OPENER.test(word) ? 1 : CLOSER.test(word) ? -1 : 0;
      lines.set(depth, { from: at, ...lines.get(depth), ...(word === "!" && { isNegated: true }) });
      [keywordDepth, depth] = [keywordDepth + nesting, depth + nesting];
      if (!LEADER.test(word)) break;
    }
  }
  return ends;
}

/** Whether it may take a failure for good news, as `! a` does, and `if a | b; then exit 1; fi`. */
export function invertsFailure(script: string): boolean {
  const parts = outerCommandsIn(script);
  let isInCondition = false;
  for (const [at, part] of parts.entries()) {
    const isTestedPipe = part.joint === "|" && (isInCondition || failsIfItPasses(parts.slice(at + 1)));
    if (isTestedPipe || isNegated(part)) return true;
    for (const word of leadersOf(part))
      if (word === "then" || word === "do") isInCondition = false;
      else if (CONDITION.test(word)) isInCondition = true;
  }
  return false;
}

/** Whether a line looks at the exit code of the one before, which a shell that stops at a failure never lets it see. */
export function testsExitCode(script: string): boolean {
  const parts = outerCommandsIn(script);
  if (parts.some((part) => /^set (.* )?(\+\w*e|\+o errexit)/.test(bodyOf(part)))) return false;
  return parts.some((part, at) => {
    const isAfterLine = at > 0 && (part.joint === ";" || part.joint === "\n");
    const isInBranch = /^(then|else|\{)$/.test(textsOf(parts[at - 1] ?? part).at(-1) ?? "");
    return isAfterLine && !isInBranch && readsExitCode(part) && !ASKS_FOR_SUCCESS.test(textsOf(part).join(" "));
  });
}

/** Whether only bash can tell all its failures, since it has a pipe, a `!` or bash's own `&>`. */
export function needsBash(script: string): boolean {
  return commandsIn(script).some(
    (part) => part.joint === "|" || isNegated(part) || part.redirections.some((each) => each.startsWith("&>")),
  );
}

export function hasSeveralLines(script: string): boolean {
  return outerCommandsIn(script).some(({ joint }, at) => at > 0 && (joint === ";" || joint === "\n"));
}

function isLax({ isNegated, operator }: Line, parts: ShellCommand[]): boolean {
  const bodies = parts.map(bodyOf);
  const [first = "", last = ""] = [bodies[0], bodies.at(-1)];
  if (operator === "||" || OPEN_EXPANSION.test(last)) return false;
  const following = bodies.slice(parts.findIndex(({ joint }) => joint === "&&"));
  const isCondition = (TEST.test(first) && !TEST.test(last)) || following.some((body) => LEAVES.test(body));
  return operator ? !isCondition : isNegated === true;
}

/** The `!` of a condition only chooses a branch. */
function isNegated(part: ShellCommand): boolean {
  const leaders = leadersOf(part);
  return leaders.includes("!") && !leaders.some((word) => CONDITION.test(word));
}

function readsExitCode(part: ShellCommand): boolean {
  const beginsLine = leadersOf(part).every((word) => word === "if" || word === "!");
  return beginsLine && /^(\w+=|(test|\[\[?|case) (.* )?)\$\?( |$)/.test(bodyOf(part));
}

function failsIfItPasses(after: ShellCommand[]): boolean {
  return after[0]?.joint === "&&" && after.some((part) => /^(false$|(exit|return) [^0])/.test(bodyOf(part)));
}

function leadersOf(part: ShellCommand): string[] {
  const words = textsOf(part);
  const end = words.findIndex((word) => !LEADER.test(word));
  return end < 0 ? words : words.slice(0, end);
}

/** Without the keywords before it. */
function bodyOf(part: ShellCommand): string {
  return textsOf(part).slice(leadersOf(part).length).join(" ");
}
