// A Markdown list. Each item is a task, with all that is nested in it.
import MarkdownIt, { type Token } from "markdown-it";
import { type Entry, hasBox, itemEntry, lineAt } from "./entry.ts";
import { meansClosed } from "./issue.ts";

const MARKER = /^\s*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)/;
const FRONT_MATTER = /^---\n\w[\w-]*:[\s\S]*?\n---\n/;
/** What stands outside the lists and is worth naming. Headings, rules and comments are plainly no tasks. */
const PROSE = ["paragraph_open", "table_open", "blockquote_open", "fence", "code_block"];

interface Block {
  type: string;
  from: number;
  to: number;
  /** Of a list, its items. Of an item, its paragraphs and lists. */
  inner: Block[];
}

export function isListItem(line: string): boolean {
  return MARKER.test(line);
}

export function markdownEntries(text: string): Entry[] {
  const source = text.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ""));
  const lines = source.split("\n").map((line) => line.trimEnd());
  const parser = new MarkdownIt({ html: true }).disable("inline");

  const textOf = ({ from, to }: Block): string => {
    const [first = "", ...rest] = lines.slice(from, to);
    const width = MARKER.exec(first)?.[0].length ?? 0;
    const indent = new RegExp(`^(?:\t| {1,${Math.max(width, 1)}})`);
    return [first.slice(width), ...rest.map((line) => line.replace(indent, ""))].join("\n").trim();
  };
  const itemsIn = (blocks: Block[]): Block[] => blocks.filter(isList).flatMap(({ inner }) => inner);
  const holdsBoxes = (item: Block): boolean =>
    itemsIn(item.inner).some((nested) => hasBox(textOf(nested)) || holdsBoxes(nested));
  // An item with no box, over items that have one, only groups them.
  const entriesOf = (item: Block): Entry[] =>
    !hasBox(textOf(item)) && holdsBoxes(item)
      ? [{ place: lineAt(item.from), leftOutAs: "a heading" }, ...itemsIn(item.inner).flatMap(entriesOf)]
      : itemEntry(lineAt(item.from), textOf(item));

  let heading = "";
  return treeOf(parser.parse(source, {})).flatMap((block) => {
    if (block.type === "heading_open") heading = lines[block.from]?.replace(/^\W+|\W+$/g, "") ?? "";
    if (isList(block) && meansClosed(heading)) return { place: lineAt(block.from), leftOutAs: `under "${heading}"` };
    if (isList(block)) return block.inner.flatMap(entriesOf);
    // HTML takes in every line up to an empty one.
    const hidesItems =
      block.type === "html_block" &&
      !lines[block.from]?.includes("<!--") &&
      lines.slice(block.from, block.to).some(isListItem);
    return hidesItems || PROSE.includes(block.type) ? { place: lineAt(block.from), leftOutAs: "not in a list" } : [];
  });
}

function isList({ type }: Block): boolean {
  return type === "bullet_list_open" || type === "ordered_list_open";
}

function treeOf(tokens: Token[]): Block[] {
  const open: Block[][] = [[]];
  for (const { type, nesting, map } of tokens) {
    const [from, to] = map ?? [0, 0];
    const block: Block = { type, from, to, inner: [] };
    if (nesting < 0) open.pop();
    else open.at(-1)?.push(block);
    if (nesting > 0) open.push(block.inner);
  }
  return open[0] ?? [];
}
