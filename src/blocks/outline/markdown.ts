import { CORE_SCHEMA, load } from "js-yaml";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";

export interface Heading {
  level: number;
  title: string;
  line: number;
}

type CodeBlock = { lang: string; start_line: number; end_line: number };

interface Markdown {
  headings: Heading[];
  codeBlocks: CodeBlock[];
  frontmatter: string;
  /** The lines outside fences and front matter. */
  prose: string[];
}

const REFERENCE = /\[\[([^[\]|]+)(?:\|[^[\]]*)?\]\]|\]\(([^()\s#]+)[^()]{0,200}\)|`([\w.~/-]+)`/g;

/** Reads line by line, since outlines list only headings that start a line with `#`: none underlined or quoted. */
export function scanMarkdown(lines: string[]): Markdown {
  const isRule = (line: string | undefined): boolean => line?.trimEnd() === "---";
  const bodyStart = isRule(lines[0]) ? lines.findIndex((line, index) => index > 0 && isRule(line)) + 1 : 0;
  const frontmatter = bodyStart > 0 ? lines.slice(1, bodyStart - 1).join("\n") : "";
  const found: Markdown = { headings: [], codeBlocks: [], frontmatter, prose: [] };
  let open: { fence: string; block: CodeBlock } | undefined;
  for (let index = bodyStart; index < lines.length; index++) {
    const [text, line] = [lines[index] ?? "", index + 1];
    const [, fence, info = ""] = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)/.exec(text) ?? [];
    if (open) {
      open.block.end_line = line;
      if (fence?.startsWith(open.fence) && !info.trim()) open = undefined;
    } else if (fence) {
      open = { fence, block: { lang: info.trim().split(/\s/)[0] ?? "", start_line: line, end_line: line } };
      found.codeBlocks.push(open.block);
    } else {
      const [, marks, title] = /^ {0,3}(#{1,6})[ \t]+(\S.*)/.exec(text) ?? [];
      if (marks && title) found.headings.push({ level: marks.length, title: title.trim(), line });
      found.prose.push(text);
    }
  }
  return found;
}

export function frontmatterOf(yaml: string): Json {
  try {
    const data = load(yaml, { schema: CORE_SCHEMA, json: true, maxAliases: 0 });
    return isJsonObject(data) ? data : null;
  } catch {
    return null;
  }
}

/** Wiki links, links to local files, and paths in backticks, each once. */
export function referencesIn(prose: string[]): JsonObject[] {
  const references = new Map<string, JsonObject>();
  const add = (type: string, target: string): unknown => references.set(`${type} ${target}`, { type, target });
  for (const line of prose) {
    for (const [, wiki, link, code] of line.matchAll(REFERENCE)) {
      if (wiki) add("wikilink", wiki.trim());
      else if (link && !/^([a-z][a-z\d+.-]*:|\/\/)/i.test(link)) add("file_path", link);
      else if (code?.includes("/") && /\.\w+$/.test(code)) add("file_path", code);
    }
  }
  return [...references.values()];
}
