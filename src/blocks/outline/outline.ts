import { basename, extname } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { keyTree } from "./keys.ts";
import { label } from "./label.ts";
import { frontmatterOf, referencesIn, scanMarkdown } from "./markdown.ts";
import { pythonOutline } from "./python.ts";
import { sectionTree } from "./sections.ts";
import { symbols } from "./symbols.ts";

const MARKDOWN = /\.(md|markdown|mdx)$/i;
const SAMPLES = 20;

/** A file's shape in a few lines. `text` has no BOM and no CRLF. */
export async function outline(path: string, text: string, withDocstrings: boolean): Promise<string> {
  const lines = linesOf(text);
  const extension = extname(path).slice(1).toLowerCase();
  let entries: string[] | undefined;
  if (MARKDOWN.test(path)) {
    const { headings } = scanMarkdown(lines);
    entries = headings.map(({ level, title, line }) => `${"  ".repeat(level)}├── ${label(title)} [${line}]`);
  } else if (/^py[iw]?$/.test(extension)) entries = pythonOutline(text, withDocstrings);
  else entries = symbols(extension, lines) ?? (await keyTree(extension, text));
  return [`--- ${basename(path)} (${lines.length} lines) ---`].concat(entries ?? samples(lines)).join("\n");
}

/** The outputs that describe a single file's parts. */
export function structureOf(path: string, text: string): JsonObject {
  const lines = linesOf(text);
  if (!MARKDOWN.test(path)) return sectionTree([], lines.length);
  const { headings, codeBlocks, frontmatter, prose } = scanMarkdown(lines);
  return {
    ...sectionTree(headings, lines.length),
    frontmatter: frontmatterOf(frontmatter),
    references: referencesIn(prose),
    code_blocks: codeBlocks,
  };
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

function samples(lines: string[]): string[] {
  const filled = lines.flatMap((line, index) => (line.trim() ? index : []));
  const step = Math.ceil(filled.length / SAMPLES);
  return filled.filter((_, at) => at % step === 0).map((index) => `  ${index + 1}: ${label(lines[index] ?? "")}`);
}
