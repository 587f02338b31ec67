// The lines of a test file that ask something of the code, apart from their layout. It goes by indentation, and parses no language.
import { withoutProse } from "./inline-tests.ts";

export interface Source {
  file: string;
  text: string;
  /** A runner found tests in it, so its documented examples may be among them. */
  isRun: boolean;
}

export interface TestLine {
  file: string;
  text: string;
  /** Its words and operators, each after a space. Titles, quotes and all but empty brackets are left out. */
  words: string;
  /** How many conditions, early returns and helpers around it can keep it from counting. */
  guards: number;
  /** Of the suites and the test that it stands in, outermost first. */
  titles: string[];
}

/** A line, for as long as the lines after it are indented further. */
interface Block {
  depth: number;
  title?: string;
  isCondition?: boolean;
  /** A function that is no test, which nothing need call. */
  isHelper?: boolean;
  /** It only imports, or Python has replaced it with a later one of the same name. */
  isIdle?: boolean;
  /** How many of its lines so far may leave it early. */
  jumps: number;
  definitions?: Map<string, Block>;
}

const COMMENTS = /^[ \t]*(?:\/\*[\s\S]*?\*\/|\/\/.*|#(?!!?\[).*)|[ \t](?:\/\/|# )[^"'`\n]*$/gm;
const WORDS = /[\p{L}\p{N}_]+|(?<=\w)\(\)|\[\]|\{\}|[^\s"'`,;:\\(){}[\]]/gu;
const NAMES = /(["'`])(.*?)\1|(?<=\b(?:def|fn|func|class|mod) )\w+/g;
const IMPORT =
  /^(?:import |from \S+ import |(?:pub )?use |using [\w. ]+;|package |require ["']|\} from |(?:const|let|var) \{$)|= require\([^()]*\)[\w.]*;?$/;
/** The number of assertions that a test expects must rise when it gains one. */
const PLAN = /^\w+\.(?:plan|assertions)\(\d+\);?$/;
const CONDITION = /^(?:if|unless|try|with .*\b(?:suppress|raises|assertRaises))\b/;
const FUNCTION = /^(?:async )?(?:def|fn|func|function) /;
const JUMP = /^(?:(?:if|unless)\b.*\W)?(?:return|continue|break)\b/;
const PYTHON_DEFINITION = /^(?:async )?(?:def|class) (\w+)/;

/** `known` are the titles of tests and suites. Results tell when one of those changes, so they are not compared here. */
export function testLinesOf({ file, text: source, isRun }: Source, known: ReadonlySet<string>): TestLine[] {
  const top: Block = { depth: -1, jumps: 0 };
  const lines: [TestLine, Block[]][] = [];
  let open = [top];
  for (const raw of withoutProse(file, source.replace(/\r\n/g, "\n"), isRun).replace(COMMENTS, "").split("\n")) {
    const text = raw.trim();
    if (!text || PLAN.test(text)) continue;
    const block: Block = {
      depth: raw.search(/\S/),
      isCondition: CONDITION.test(text),
      isIdle: IMPORT.test(text),
      jumps: 0,
    };
    const outer = open.filter(({ depth }) => depth < block.depth);
    open = [...outer, block];
    const untitled = text.replace(NAMES, (name, _, quoted = name) => {
      if (!known.has(quoted)) return name;
      block.title ??= quoted;
      return "";
    });
    block.isHelper = FUNCTION.test(text) && block.title === undefined;
    const words = (untitled.match(WORDS) ?? []).map((word) => ` ${word}`).join("");
    const guards = outer.reduce((count, each) => count + (each.isCondition || each.isHelper ? 1 : 0) + each.jumps, 0);
    if (words) lines.push([{ file, text, words, guards, titles: open.flatMap(({ title }) => title ?? []) }, open]);
    if (JUMP.test(text)) (outer.findLast(({ isCondition }) => !isCondition) ?? top).jumps++;
    if (file.endsWith(".py")) define(outer.at(-1) ?? top, PYTHON_DEFINITION.exec(text)?.[1], block);
  }
  return lines.flatMap(([line, blocks]) => (blocks.some(({ isIdle }) => isIdle) ? [] : line));
}

/** The parts of a test's name that its source spells out. A case of a Go table or of pytest is named after its function. */
export function titlesIn(name: string): string[] {
  return name.split(/ > |::/).flatMap((part) => [part, ...(/^\w+(?=[/[])/.exec(part) ?? [])]);
}

function define(parent: Block, name: string | undefined, block: Block): void {
  if (!name) return;
  parent.definitions ??= new Map();
  const replaced = parent.definitions.get(name);
  if (replaced) replaced.isIdle = true;
  parent.definitions.set(name, block);
}
