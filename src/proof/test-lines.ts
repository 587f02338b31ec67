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
  /** Its words, operators, brackets and commas, without what only declares a test. */
  tokens: string[];
  /** How many conditions, early returns and helpers around it can keep it from counting. */
  guards: number;
  /** Of the suites and the test that it stands in, outermost first. */
  titles: string[];
}

/** A statement, for as long as the lines after it are indented further or close its brackets. */
interface Block extends Pick<TestLine, "guards" | "titles"> {
  depth: number;
  isCondition?: boolean;
  /** It asks nothing of the code, or Python has replaced it with a later one of the same name. */
  isIdle?: boolean;
  /** How many of its statements so far may leave it early. */
  jumps: number;
  definitions?: Map<string, Block>;
}

const STRING = /(?<quote>["'])(?:\\.|(?!\k<quote>)[^\\\n])*\k<quote>/.source;
const HASH_COMMENTS = new RegExp(`("""[^]*?"""|'''[^]*?'''|${STRING})|(?<!\\S)#.*`, "g");
const SLASH_COMMENTS = new RegExp(`(\`[^\`]*\`|${STRING})|(?<![\\\\:])//.*|(?<![^\\s(,])/\\*[^]*?\\*/`, "g");
const HAS_HASH_COMMENTS = /\.(?:py|rb|exs?|sh|bash|bats|ya?ml|toml|ini|cfg|txt)$/;
/** Empty brackets are a word, but for those of a function that takes or does nothing. */
const TOKENS = /[\p{L}\p{N}_]+|(?<=\w)(?<!function|async)\( *\)|\{(?<![)>] *\{) *\}|[^\s"'`;:\\]/gu;
/** What differs between two spellings of a path from the test's file, of a number or of a Python string. */
const SPELLING = /(?<=["'`])(?:\.\.?\/)+|(?<=\d)_(?=\d)|(?<![\w.])0(?=\.\d)|(?<=[\s([,=])[fu](?=["'])/g;
const QUOTED_TITLE =
  /(?<![\w.])(?<callee>[\w.]*\(|[Nn]ame:|it |describe |context )\s*(?<quote>["'`])(?<title>(?:\\.|(?!\k<quote>)[^\\\n])*)\k<quote>(?<opening>,\s*(?:async\s*)?(?:func(?:tion)?[\w ]*\([^()]*\)|(?:\([^()]*\)|\w+)\s*=>))?/g;
const NAMED_TITLE = /\b(?:async )?(?:def|fn|func|class|mod) (\w+)(?:\([^()]*\))?(?: -> [(\s]*None)?/g;
/** It stands on both sides of a title once that has been found. */
const MARK = "\0";
/** Imports; marks whose effect the results show; and a count of assertions, which must rise when a test gains one. */
const IDLE = [
  /^(?:>>> |# )?(?:import[ {]|from \S+ import |(?:pub\S* )?use |extern crate |using [\w. ]+;|package |require ["'])/,
  /^(?:const|let|var) \{$|^(?:(?:const|let|var|,) )?[\w$\s{},:]*= require\([^()]*\)[\w.]*[;,]?$/,
  /^@[\w.]*(?:skip|xfail)|^#\[(?:test\]|cfg\(test\)\]|ignore)/,
  /^\w+\.(?:plan|assertions)\(\d+\);?$/,
];
const CONDITION = /^(?:if|elif|else|unless|try|catch|except|finally|with .*\b(?:suppress|raises|assertRaises))\b/;
/** Rust's condition for the statement after it. */
const CONFIGURED = /^#\[cfg\((?!test\))/;
/** A function that is no test, which nothing need call. */
const HELPER = /^(?:async )?(?:def|fn|func|function) \w/;
const JUMP = /^(?:(?:if|unless)\b.*\W)?(?:return|continue|break)\b/;
const PYTHON_DEFINITION = /^(?:async )?(?:def|class) (\w+)/;

/** `known` are the titles of tests and suites. Results tell when one of those changes, so they are not compared here. */
export function testLinesOf({ file, text: source, isRun }: Source, known: ReadonlySet<string>): TestLine[] {
  const comments = HAS_HASH_COMMENTS.test(file) ? HASH_COMMENTS : SLASH_COMMENTS;
  const code = withoutProse(file, source.replace(/\r\n/g, "\n").replaceAll(MARK, " "), isRun).replace(
    comments,
    (found, string) => string ?? lineEndsOf(found),
  );
  const marked = withTitlesMarked(code, known).split("\n");
  const top: Block = { depth: -1, guards: 0, titles: [], jumps: 0 };
  const lines: [TestLine, Block[]][] = [];
  let [open, isConfigured] = [[top], false];
  for (const [at, raw] of code.split("\n").entries()) {
    const [text, depth] = [raw.trim(), raw.search(/\S/)];
    if (!text) continue;
    const parts = (marked[at] ?? "").replace(SPELLING, "").split(MARK);
    const titles = parts.filter((_, nth) => nth % 2 === 1);
    const goesOn = /^[)\]}]/.test(text) && open.some((block) => block.depth === depth);
    open = open.filter((block) => block.depth < depth || (goesOn && block.depth === depth));
    const parent = open.at(-1) ?? top;
    const isCondition = CONDITION.test(text);
    const isGuarded = isCondition || isConfigured || (HELPER.test(text) && titles.length === 0);
    const block: Block = goesOn
      ? Object.assign(parent, { titles: parent.titles.concat(titles), jumps: 0 })
      : {
          depth,
          guards: parent.guards + parent.jumps + Number(isGuarded),
          titles: parent.titles.concat(titles),
          isCondition,
          isIdle: IDLE.some((pattern) => pattern.test(text)),
          jumps: 0,
        };
    if (JUMP.test(text)) (open.findLast((outer) => !outer.isCondition) ?? top).jumps++;
    if (file.endsWith(".py")) define(parent, PYTHON_DEFINITION.exec(text)?.[1], block);
    if (!goesOn) open = [...open, block];
    isConfigured = CONFIGURED.test(text) || (isConfigured && text.startsWith("#["));
    const tokens = parts.flatMap((part, nth) => (nth % 2 === 0 ? tokensOf(part) : []));
    lines.push([{ file, text, tokens, guards: block.guards, titles: block.titles }, open]);
  }
  return lines.flatMap(([line, blocks]) => (blocks.some(({ isIdle }) => isIdle) ? [] : line));
}

/** The parts of a test's name that its source may spell out. A case of a Go table or of pytest is named after its function. */
export function titlesIn(name: string): string[] {
  return name.split(/ > |::/).flatMap((part) => {
    if (/^Test\w*\//.test(part)) return part.split("/");
    return /^\w+\[.*\]$/.test(part) ? [part.slice(0, part.indexOf("[")), part] : part;
  });
}

/** Each declaration of a test or a suite gives way to its title between marks. The lines keep their numbers. */
function withTitlesMarked(code: string, known: ReadonlySet<string>): string {
  return code
    .replace(NAMED_TITLE, (found, title) => (known.has(title) ? `${MARK}${title}${MARK}${lineEndsOf(found)}` : found))
    .replace(QUOTED_TITLE, (found, callee, _quote, written: string, opening) => {
      const spelled = written.replace(/\\(.)/g, "$1");
      // Go writes a space in a name as an underscore.
      const title = [spelled, spelled.replaceAll(" ", "_")].find((each) => known.has(each));
      return title ? `${opening ? "(" : callee}${MARK}${title}${MARK}${lineEndsOf(found)}` : found;
    });
}

/** The bracket of a call is `call(`, or `()` with no arguments, so that `(` only groups. */
function tokensOf(code: string): string[] {
  return [...code.matchAll(TOKENS)].map(({ 0: token, index }) =>
    token === "(" && /[\w)\]!]/.test(code[index - 1] ?? "") ? "call(" : token.replaceAll(" ", ""),
  );
}

function lineEndsOf(text: string): string {
  return text.replace(/[^\n]/g, "");
}

function define(parent: Block, name: string | undefined, block: Block): void {
  if (!name) return;
  parent.definitions ??= new Map();
  const replaced = parent.definitions.get(name);
  if (replaced) replaced.isIdle = true;
  parent.definitions.set(name, block);
}
