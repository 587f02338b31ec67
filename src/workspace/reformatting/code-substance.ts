// What a formatter leaves alone in source code: its tokens, how they nest, and the words of its comments.
import { type Group, type Node, type Syntax, treeOfCode } from "./code-tree.ts";

/** From the loosest to the tightest. Parentheses matter only around what binds more loosely than its neighbours. */
const BINDING = [
  "; : = => ... return yield throw case while for elif except with del",
  ", assert",
  "? if else lambda",
  "|| ?? or",
  "&& and",
  "not",
  "== != === !== < > <= >= in is as instanceof",
  "| & ^",
  "+ -",
  "* / // %",
  "! ~ ** await typeof",
  ". ?.",
].map((level) => level.split(" "));
const TIGHTEST = BINDING.length - 1;

const IMPORT =
  /(?:(?:import|from|using|#include) [^\n;{(]*(?:\{[^{}();]*\}|\([^()]*\))?[^\n;(]*;?|(?:pub )?(?:use [^;(]*|mod \w+);)\n/g;
/** Consecutive imports with the same indentation. */
const IMPORTS = new RegExp(`^([ \\t]*)${IMPORT.source}(?:\\n*\\1${IMPORT.source})*`, "gm");

/** The nodes around one. */
interface Beside {
  /** The one before `before`. */
  earlier?: Node;
  before?: Node;
  after?: Node;
}

export function substanceOfCode(text: string, syntax: Syntax): string {
  const { nodes, comments } = treeOfCode(text.replace(IMPORTS, inOrder), syntax);
  return JSON.stringify([plain({ bracket: "{", inner: nodes }, syntax), comments.join("").replace(/\s/g, "")]);
}

function inOrder(imports: string, indent: string): string {
  const sorted = imports.match(IMPORT)?.map((statement) => {
    const names = statement.split(/[,;(){}\n]|\bimport\b/).map((name) => name.replace(/[\s"'\\]/g, ""));
    return names.filter(Boolean).sort().join();
  });
  return `${indent}import "${sorted?.sort().join(" ")}"\n`;
}

/** What is in a group, without the separators and the brackets that make no difference. */
function plain({ bracket, inner: nodes }: Group, syntax: Syntax): Node[] {
  const isBlock = bracket === "{" && !syntax.isIndented;
  return nodes.flatMap((node, at) => {
    const beside = { earlier: nodes[at - 2], before: nodes[at - 1], after: nodes[at + 1] };
    if (typeof node !== "string") return plainGroup(node, beside, syntax);
    // A union of types that takes several lines begins with a bar.
    if (node === "|" && /^[=:<(]$/.test(String(beside.before ?? bracket))) return [];
    const isQuotedKey = /^"[\w$]+$/.test(node) && beside.after === ":" && (beside.before ?? ",") === ",";
    const isEmptyBody = node === ";" && /^(if|for|while)$/.test(String(beside.earlier)) && nodes[at - 3] !== ".";
    if (isBlock && isQuotedKey) return node.slice(1);
    return isBlock && (node === "," || node === ";") && !isEmptyBody ? [] : node;
  });
}

function plainGroup({ bracket, inner }: Group, beside: Beside, syntax: Syntax): Node | Node[] {
  const isTupleOfOne =
    syntax.isIndented && bracket === "(" && !isCall(beside) && inner.indexOf(",") === inner.length - 1;
  const group = { bracket, inner: inner.at(-1) === "," && !isTupleOfOne ? inner.slice(0, -1) : inner };
  // JSX writes a space at the end of a line as `{" "}`.
  if (bracket === "{" && !syntax.isIndented && inner.length === 1 && inner[0] === '" ') return [];
  const isBody = beside.before === "=>" || beside.before === "|";
  const isNeedless =
    bracket === "("
      ? needsNoParentheses(group.inner, beside)
      : bracket === "{" && syntax.bracesLongBodies && isBody && !inner.slice(0, -1).includes(";");
  return isNeedless ? plain(group, syntax) : { bracket, inner: plain(group, syntax) };
}

function needsNoParentheses(inner: Node[], beside: Beside): boolean {
  const { earlier, before = ",", after = ";" } = beside;
  if (inner.length === 0) return earlier === "new" || earlier === "class";
  if (inner.length === 1 && after === "=>") return true;
  if (isCall(beside)) return false;
  const isJsx = inner[0] === "<";
  if (isJsx || (before === "for" && after === "in")) return true;
  const own = inner.reduce<number>(
    (loosest, node) => Math.min(loosest, node === "," ? levelOf(",") : Math.max(levelOf(node), levelOf("?"))),
    TIGHTEST,
  );
  const isChained = /^(&&|\|\|)$/.test(String(before)) && own === levelOf(before);
  const isLast = typeof after === "string" ? levelOf(after) > TIGHTEST : after.bracket === "{";
  return (own > levelOf(before) || isChained) && (own >= levelOf(after) || isLast);
}

function isCall({ before = ";" }: Beside): boolean {
  return levelOf(before) >= TIGHTEST || before === ">";
}

/** A name or a value is tighter than any operator, and brackets are as tight as a dot. */
function levelOf(node: Node): number {
  if (typeof node !== "string") return TIGHTEST;
  const level = node.startsWith("\n") ? 0 : BINDING.findIndex((operators) => operators.includes(node));
  return level < 0 ? TIGHTEST + 1 : level;
}
