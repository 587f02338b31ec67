import type { JsonObject } from "../../base/json.ts";
import type { Heading } from "./markdown.ts";

const TOKENS_PER_LINE = 2.5;

type Section = JsonObject & { subtree_tokens: number };

/** Nests headings by level. A file without any is one section. */
export function sectionTree(found: Heading[], lineCount: number): JsonObject {
  const headings = found.length > 0 ? found : [{ level: 0, title: "Document", line: 1 }];
  let next = 0;
  const endSoFar = (): number => (headings[next]?.line ?? lineCount + 1) - 1;

  function sectionsUnder(parentLevel: number, prefix: string): Section[] {
    const sections: Section[] = [];
    for (let heading = headings[next]; heading && heading.level > parentLevel; heading = headings[next]) {
      next++;
      const { level, title, line } = heading;
      const ownEnd = endSoFar();
      const ownTokens = Math.floor((ownEnd - line + 1) * TOKENS_PER_LINE);
      const children = sectionsUnder(level, `${prefix}${title} > `);
      sections.push({
        id: slug(title),
        heading: title,
        path: prefix + title,
        level,
        line_start: line,
        line_end: endSoFar(),
        own_start: line,
        own_end: ownEnd,
        is_leaf: children.length === 0,
        children,
        own_tokens: ownTokens,
        subtree_tokens: children.reduce((sum, child) => sum + child.subtree_tokens, ownTokens),
      });
    }
    return sections;
  }

  return {
    sections: sectionsUnder(-1, ""),
    max_depth: headings.reduce((deepest, { level }) => Math.max(deepest, level), 0),
    total_sections: headings.length,
  };
}

function slug(title: string): string {
  const kept = title.toLowerCase().replace(/[^\p{L}\p{N}\s_-]/gu, "");
  return kept.replace(/[\s_-]+/g, "-").replace(/^-|-$/g, "");
}
