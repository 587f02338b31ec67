import { loadAll } from "js-yaml";
import { isJsonObject } from "../../base/json.ts";
import { label } from "./label.ts";

const DEEPEST = 3;
const MOST_KEYS = 50;

/** The keys of a data file, or undefined if it is of another kind or does not parse. */
export async function keyTree(extension: string, text: string): Promise<string[] | undefined> {
  try {
    const data = await parse(extension, text);
    return data === undefined ? undefined : branches(data, 0);
  } catch {
    return undefined;
  }
}

async function parse(extension: string, text: string): Promise<unknown> {
  switch (extension) {
    case "json":
      return JSON.parse(text);
    case "yaml":
    case "yml":
      return loadAll(text, { json: true })[0];
    case "toml":
      return (await import("smol-toml")).parse(text);
    case "xml":
      return xmlNames(text);
    case "ini":
    case "cfg":
      return iniNames(text);
    default:
      return undefined;
  }
}

/** A list is shown by its length and the keys of its first item. */
function branches(data: unknown, depth: number): string[] {
  const map: unknown = Array.isArray(data) ? data[0] : data;
  if (depth === DEEPEST || !isJsonObject(map)) return [];
  const margin = `  ${"│   ".repeat(depth)}├── `;
  const entries = Object.entries(map);
  const lines = entries
    .slice(0, MOST_KEYS)
    .flatMap(([key, value]) => [
      `${margin}${label(key)}${Array.isArray(value) ? ` (${value.length} items)` : ""}`,
      ...branches(value, depth + 1),
    ]);
  return entries.length > MOST_KEYS ? [...lines, `${margin}(${entries.length - MOST_KEYS} more)`] : lines;
}

type Names = { [name: string]: Names };

function child(parent: Names, name: string): Names {
  const names: Names = parent[name] ?? Object.create(null);
  parent[name] = names;
  return names;
}

function xmlNames(text: string): Names {
  const root: Names = Object.create(null);
  const open: Names[] = [];
  const tags = /<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<(\/?)([\p{L}_][^\s<>/]*)(?:[\s/][^<>]*)?>/gsu;
  for (const [tag, closing, name] of text.matchAll(tags)) {
    if (closing) open.pop();
    else if (name) {
      const element = child(open.at(-1) ?? root, name);
      if (!tag.endsWith("/>")) open.push(element);
    }
  }
  return root;
}

function iniNames(text: string): Names {
  const root: Names = Object.create(null);
  let section = root;
  for (const [, heading, key] of text.matchAll(/^\[(.+)\]|^([^\s#;=:][^\n=:]*)[=:]/gm)) {
    if (heading) section = child(root, heading);
    else if (key) child(section, key.trim());
  }
  return root;
}
