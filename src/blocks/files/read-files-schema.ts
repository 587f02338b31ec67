import type { Schema } from "../../support/schema.ts";
import type { BlockType } from "../block.ts";
import { pathInput } from "./schema.ts";

export const MAX_TOTAL_MIB = 20;

const globs = { type: "array", jsonText: true, items: { type: "string" } };

export const readFilesInputs: Schema = {
  type: "object",
  additionalProperties: false,
  properties: {
    path: { type: "string", description: `${pathInput.description} Give this or \`patterns\`.` },
    patterns: {
      ...globs,
      maxItems: 50,
      description:
        "Up to 50 globs, as a list or JSON text. Symbolic links, logs, archives, compiled files, and folders of " +
        "version control, dependencies and builds are left out. If nothing is left, the block crashes.",
    },
    base_path: { type: "string", default: ".", description: "The folder in which `patterns` are matched." },
    mode: {
      type: "string",
      enum: ["full", "outline", "summary"],
      default: "full",
      description: "The text (base64 for media); its headings, symbols or keys; or those with Python's docstrings.",
    },
    exclude_patterns: { ...globs, default: [], description: "Matches to leave out. Here `*` also crosses slashes." },
    max_files: { type: "integer", minimum: 1, maximum: 100, default: 20, description: "The most to read, by path." },
    max_file_size_kb: {
      type: "integer",
      minimum: 1,
      maximum: 10_240,
      default: 100,
      description: "Files larger than this many KiB are skipped.",
    },
    respect_gitignore: { type: "boolean", default: true, description: "Obey the `.gitignore` in `base_path`." },
    encoding: { type: "string", default: "utf-8", description: "Any that Node decodes. CRLF is read as a newline." },
    line_start: {
      type: "integer",
      minimum: 1,
      description: "The first line to read, from 1, for `path` in full mode.",
    },
    line_end: { type: "integer", minimum: 1, description: "The last line to read, inclusive." },
  },
};

export const readFilesOutputs: BlockType["outputs"] = {
  files: {
    description: "`{path, content, size_bytes}` each; relative to `base_path`, absolute with `path`.",
    empty: [],
  },
  content: { description: "The content of a single file, or YAML of `{files}` for several.", empty: "" },
  total_files: { description: "How many files were read.", empty: 0 },
  patterns_matched: { description: "How many files matched before filtering.", empty: 0 },
  total_size_kb: { description: "The sizes of the files read, in KiB, each rounded down and then summed.", empty: 0 },
  skipped_files: { description: "`{path, reason, details}` each; `too_large`, `binary` or `error`.", empty: [] },
  sections: {
    description:
      "The tree of headings, for `path` in outline or summary mode: `{id, heading, path, level, line_start, " +
      "line_end, own_start, own_end, is_leaf, children, own_tokens, subtree_tokens}` each.",
    empty: [],
  },
  max_depth: { description: "The deepest heading level in `sections`.", empty: 0 },
  total_sections: { description: "How many sections there are, at every depth.", empty: 0 },
  frontmatter: { description: "With `sections`, a Markdown file's front matter, or null.", empty: null },
  references: { description: "With `sections`, its `{type, target}` links: `wikilink` or `file_path`.", empty: [] },
  code_blocks: { description: "With `sections`, its fenced code: `{lang, start_line, end_line}` each.", empty: [] },
};
