// Changes a JSON document where it stands, so that all else keeps its layout, and a long number its digits.
// jsonc-parser says where each value lies. Its own `modify` would lay the neighbouring lines out anew.
import { isDeepStrictEqual } from "node:util";
import { type Node, parseTree } from "jsonc-parser";
import { isJsonObject, type Json } from "../../base/json.ts";
import { lineEndOf } from "./edit.ts";

/** How a value that holds nothing was written, such as `[ ]`. */
export interface Blank {
  path: string[];
  text: string;
}

interface Source {
  text: string;
  /** One level of indentation. */
  step: string;
  blanks: Blank[];
}

/** An item of a list, or an entry of a map, as it is to be. `old` is where it stands now. */
interface Member {
  key?: string;
  value: Json;
  old?: Node;
}

export function editJson(text: string, wanted: Json, blanks: Blank[] = []): string {
  const root = parseTree(text);
  const source = { text, step: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ", blanks };
  const lineEnd = lineEndOf(text);
  if (!root) return written(wanted, lineEnd, source) + lineEnd;
  return text.slice(0, root.offset) + rewritten(root, wanted, [], lineEnd, source) + text.slice(endOf(root));
}

/** `newline` is the line end and indentation before the value's line, or nothing where all is on one line. */
function rewritten(node: Node, wanted: Json, path: string[], newline: string, source: Source): string {
  const { text, blanks } = source;
  if (isDeepStrictEqual(valueOfNode(node, source), wanted)) return text.slice(node.offset, endOf(node));
  const blank = blanks.find((each) => isDeepStrictEqual([each.path, JSON.parse(each.text)], [path, wanted]));
  if (blank) return blank.text;

  const [children = [], members] = [node.children, membersOf(node, wanted, source)];
  const [first, last] = [children[0], children.at(-1)];
  if (!first || !last || members.length === 0) return written(wanted, newline, source);

  const opening = text.slice(node.offset, first.offset);
  const gaps = new Map(
    children.slice(1).map((child, at) => [child, text.slice(endOf(children[at] ?? child), child.offset)]),
  );
  const inner = /\r?\n[ \t]*$/.exec(opening)?.[0] ?? "";
  const parts = members.map(({ key, value, old }, at) => {
    const gap = at === 0 ? opening : ((old && gaps.get(old)) ?? gaps.get(last) ?? `,${inner || " "}`);
    if (!old) return gap + (key === undefined ? "" : `${JSON.stringify(key)}: `) + written(value, inner, source);
    const held = key === undefined ? old : (old.children?.[1] ?? old);
    return gap + text.slice(old.offset, held.offset) + rewritten(held, value, [...path, key ?? ""], inner, source);
  });
  return parts.join("") + text.slice(endOf(last), endOf(node));
}

/** None, if the value is to be of another kind. */
function membersOf({ type, children = [] }: Node, wanted: Json, source: Source): Member[] {
  if (type === "array" && Array.isArray(wanted)) return itemsOf(children, wanted, source);
  if (type !== "object" || !isJsonObject(wanted)) return [];
  const keys = children.map((child): string => child.children?.[0]?.value);
  const kept = children.flatMap((old, at): Member | [] => {
    const key = keys[at] ?? "";
    // Of a key that is given twice, the last counts.
    const value = keys.includes(key, at + 1) ? valueOfNode(old.children?.[1] ?? old, source) : wanted[key];
    return Object.hasOwn(wanted, key) && value !== undefined ? { key, value, old } : [];
  });
  return [...kept, ...Object.entries(wanted).flatMap(([key, value]) => (keys.includes(key) ? [] : { key, value }))];
}

/** An item takes the place of an equal one, or else of the first that was removed. */
function itemsOf(children: Node[], wanted: Json[], source: Source): Member[] {
  const left = children.map((node) => ({ node, value: valueOfNode(node, source) }));
  const unchanged = wanted.map((value) => {
    const at = left.findIndex((each) => isDeepStrictEqual(each.value, value));
    return at < 0 ? undefined : left.splice(at, 1)[0];
  });
  return wanted.map((value, at) => ({ value, old: (unchanged[at] ?? left.shift())?.node }));
}

function written(value: Json, newline: string, { step }: Source): string {
  return newline ? JSON.stringify(value, null, step).replaceAll("\n", newline) : JSON.stringify(value);
}

function valueOfNode(node: Node, { text }: Source): Json {
  return JSON.parse(text.slice(node.offset, endOf(node)));
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}
