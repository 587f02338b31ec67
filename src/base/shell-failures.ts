// Finds the places where a shell would let a failure in a script pass unnoticed.
import { partsOf, type ShellCommand, textsOf } from "./shell-commands.ts";

const OPENER = /^(if|while|until|for|select|case|\{)$/;
const CLOSER = /^(fi|done|esac|\})$/;
/** Keywords that a command follows directly. */
const LEADER = /^(!|if|while|until|\{|then|do|else|elif|time)$/;
const CONDITION = /^(if|elif|while|until)$/;
const TEST = /^(test|\[\[?|command -v|which|type|hash)( |$)/;
const LEAVES = /^(exit|return|break|continue)( |$)/;
/** A test that only requires `$?` to be 0. Stopping at the failure has the same effect. */
const ASKS_FOR_SUCCESS = /^(if \S+ \$\? (-ne|-gt|!=)|(test|\[\[?) \$\? (-eq|==?)) 0( |$)/;
/** In `[[ ]]`, `(( ))` and `${ }`, an operator joins no commands. */
const EXPRESSION = /\[\[\s.*?\s\]\]|\(\((?:[^()]|\([^()]*\))*\)\)|\$\{[^{}]*\}/gs;
const FUNCTION_NAME = /\bfunction[ \t]+[\w:-]+[ \t]+(?=\{\s)/g;
/** These may stop reading before their input ends. */
const EARLY_READER = /^(head|[ef]?grep|rg)$/;

/** Commands joined by `&&`, `||` and `|`. The numbers are indexes of parts, and only those after the last `||` are kept. */
interface Line {
  /** The parts that follow an `&&`. */
  ands: number[];
  lastNegated?: number;
}

/** The offsets at which `bash -e` would ignore a failure: before `&&`, and after a line with `!`. Conditions may fail. */
export function laxPlacesIn(script: string): number[] {
  const parts = outerPartsOf(script);
  const places: number[] = [];
  // The current line at each depth of nesting in brackets, loops and conditions.
  const lines = new Map<number, Line>();
  const endLines = (from: number, end: number, hasEnd = false): void => {
    for (const [depth, line] of lines) {
      if (depth < from) continue;
      places.push(...laxPlacesOf(line, parts.slice(0, end), hasEnd && depth === from ? parts[end] : undefined));
      lines.delete(depth);
    }
  };
  let keywordDepth = 0;
  for (const [at, part] of parts.entries()) {
    const { joint, jointPlace } = part;
    let depth = keywordDepth + (jointPlace?.depth ?? 0);
    if (joint) {
      endLines(depth + 1, at);
      // The first part in a bracket has no joint at this depth, so its `!` is only noticed now.
      const line = lines.get(depth) ?? { ands: [], lastNegated: isNegated(parts[at - 1] ?? part) ? at - 1 : undefined };
      lines.set(depth, line);
      if (joint === "&&") line.ands.push(at);
      else if (joint === "||" || joint === "&" || endsCondition(part) || readsExitCode(part)) lines.delete(depth);
      else if (joint !== "|") endLines(depth, at, true);
    }
    for (const word of textsOf(part)) {
      lines.set(depth, { ands: [], ...lines.get(depth), ...(word === "!" && { lastNegated: at }) });
      const nesting = OPENER.test(word) ? 1 : CLOSER.test(word) ? -1 : 0;
      [keywordDepth, depth] = [keywordDepth + nesting, depth + nesting];
      if (nesting > 0) lines.set(depth, { ands: [] });
      if (!LEADER.test(word)) break;
    }
  }
  endLines(-Infinity, parts.length);
  return places;
}

/**
 * `parts` runs up to the end of the line. In `test -f a && b` the test is only a condition, and may fail.
 * But if the line also ends in a test, all of its tests must pass.
 */
function laxPlacesOf({ ands, lastNegated = -1 }: Line, parts: ShellCommand[], next?: ShellCommand): number[] {
  if (ands.length > 0 && parts.slice(ands[0]).some(leaves)) return [];
  const isTest = (at: number): boolean => TEST.test(bodyOf(parts.at(at) as ShellCommand));
  const conditions = isTest(-1) ? 0 : [...ands.map((at) => isTest(at - 1)), false].indexOf(false);
  const lax = ands.slice(conditions).map((at) => parts[at]);
  if (lastNegated >= (ands[conditions - 1] ?? 0)) lax.push(next);
  return lax.flatMap((part) => part?.jointPlace?.offset ?? []);
}

/** The offset of each command, such as `head`, that may stop reading its pipe early. */
export function earlyReadersIn(script: string): number[] {
  return readParts(script).flatMap(({ joint, words: [program] }) =>
    joint === "|" && program && EARLY_READER.test(program.text) ? program.start : [],
  );
}

/** The end of each pipe whose failure the script handles, as in `a | b || true`. */
export function excusedPipesIn(script: string): number[] {
  const parts = readParts(script);
  return parts.flatMap(({ joint, jointPlace }, at) => {
    if (joint !== "||" || parts[at - 1]?.joint !== "|") return [];
    const nextLine = parts.slice(at).find(beginsLine);
    return nextLine && endsCondition(nextLine) ? [] : (jointPlace?.offset ?? []);
  });
}

/** Whether a command's failure may make the script pass, as in `! a` or `if a | b; then exit 1; fi`. */
export function invertsFailure(script: string): boolean {
  const parts = outerPartsOf(script);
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

/** Whether a line reads the `$?` of the line before. Under `-e` the shell would exit before that line sees a failure. */
export function testsExitCode(script: string): boolean {
  const parts = outerPartsOf(script);
  if (parts.some((part) => /^set (.* )?(\+\w*e|\+o errexit)/.test(bodyOf(part)))) return false;
  return parts.some((part, at) => {
    const isAfterLine = at > 0 && beginsLine(part);
    const isInBranch = /^(then|else|\{)$/.test(textsOf(parts[at - 1] ?? part).at(-1) ?? "");
    return isAfterLine && !isInBranch && readsExitCode(part) && !ASKS_FOR_SUCCESS.test(textsOf(part).join(" "));
  });
}

/** Whether it has a pipe, a `!` or a `&>`. Only bash can then report all of its failures. */
export function needsBash(script: string): boolean {
  return readParts(script).some(
    (part) => part.joint === "|" || isNegated(part) || part.redirections.some((each) => each.startsWith("&>")),
  );
}

export function hasSeveralLines(script: string): boolean {
  return outerPartsOf(script).slice(1).some(beginsLine);
}

/** Hides operators in expressions, turns arithmetic into a test, and drops `function name`. All offsets stay the same. */
function readParts(script: string): ShellCommand[] {
  const plain = script
    .replace(FUNCTION_NAME, (found) => " ".repeat(found.length))
    .replace(EXPRESSION, (found) =>
      found.startsWith("((") ? "[[ ".padEnd(found.length, "_") : found.replace(/[;&|()<>\n]/g, "_"),
    );
  return partsOf(plain);
}

function outerPartsOf(script: string): ShellCommand[] {
  return readParts(script).filter(({ isSubstituted }) => !isSubstituted);
}

function beginsLine({ joint }: ShellCommand): boolean {
  return joint === ";" || joint === "\n";
}

function endsCondition({ words: [first] }: ShellCommand): boolean {
  return first?.text === "then" || first?.text === "do";
}

/** Whether it is an unconditional `exit`, `return` or the like. Those in `a || exit 1` and `then exit 1` are not. */
function leaves(part: ShellCommand): boolean {
  return part.joint !== "||" && leadersOf(part).every((word) => word === "{") && LEAVES.test(bodyOf(part));
}

/** The `!` of a condition only chooses a branch. */
function isNegated(part: ShellCommand): boolean {
  const leaders = leadersOf(part);
  return leaders.includes("!") && !leaders.some((word) => CONDITION.test(word));
}

function readsExitCode(part: ShellCommand): boolean {
  const isFirst = leadersOf(part).every((word) => word === "if" || word === "!");
  return isFirst && /^(\w+=|(test|\[\[?|case) (.* )?)\$\?( |$)/.test(bodyOf(part));
}

function failsIfItPasses(after: ShellCommand[]): boolean {
  return after[0]?.joint === "&&" && after.some((part) => /^(false$|(exit|return) [^0])/.test(bodyOf(part)));
}

function leadersOf(part: ShellCommand): string[] {
  const words = textsOf(part);
  const end = words.findIndex((word) => !LEADER.test(word));
  return end < 0 ? words : words.slice(0, end);
}

/** The command without the keywords before it. */
function bodyOf(part: ShellCommand): string {
  return textsOf(part).slice(leadersOf(part).length).join(" ");
}
