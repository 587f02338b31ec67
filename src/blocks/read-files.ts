import { resolve } from "node:path";
import { dump } from "js-yaml";
import type { JsonObject } from "../base/json.ts";
import { listNames } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import { type BlockContext, type BlockType, type Finished, InvalidInputs } from "./block.ts";
import { emptyOutputs } from "./execute.ts";
import { absolutePath, inspect, readBytes } from "./files/disk.ts";
import { decoderFor, isWide, withoutBom } from "./files/encoding.ts";
import { findFiles } from "./files/find.ts";
import { splitLines, withUnixEndings } from "./files/lines.ts";
import { MAX_TOTAL_MIB, readFilesInputs, readFilesOutputs } from "./files/read-files-schema.ts";

interface Inputs {
  path?: string;
  patterns?: string[];
  base_path: string;
  mode: "full" | "outline" | "summary";
  exclude_patterns: string[];
  max_files: number;
  max_file_size_kb: number;
  respect_gitignore: boolean;
  encoding: string;
  line_start?: number;
  line_end?: number;
}

type ReadFile = { path: string; content: string; size_bytes: number };
type SkippedFile = { path: string; reason: "too_large" | "binary" | "error"; details: string };
type Reading = { file: ReadFile; structure?: JsonObject } | SkippedFile;

const MEDIA = /\.(png|jpe?g|gif|webp|svg|bmp|pdf|mp3|wav|flac|aac|ogg|mp4|mov|avi|mkv|webm)$/i;

export const readFiles: BlockType<Inputs> = {
  description: `Reads one file or those that match globs, whole or as outlines, up to ${MAX_TOTAL_MIB} MiB in all.`,
  inputs: readFilesInputs,
  outputs: readFilesOutputs,

  async run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const read = readerFor(inputs);
    const base = absolutePath(inputs.base_path, context);
    const { paths, matched } = await select(inputs, base, context);
    const files: ReadFile[] = [];
    const skipped: SkippedFile[] = [];
    let structure: JsonObject | undefined;
    let total = 0;
    for (const path of paths) {
      context.signal.throwIfAborted();
      const reading = await read(base, path).catch(
        (error: unknown): SkippedFile => ({ path, reason: "error", details: messageOf(error) }),
      );
      if ("reason" in reading) {
        skipped.push(reading);
        continue;
      }
      total += Buffer.byteLength(reading.file.content);
      if (total > MAX_TOTAL_MIB * 1024 * 1024) {
        throw new Error(`The files hold more than ${MAX_TOTAL_MIB} MiB in all. Read fewer, or use mode: outline.`);
      }
      files.push(reading.file);
      structure = reading.structure;
    }
    const outputs = {
      files,
      content: combine(files),
      total_files: files.length,
      patterns_matched: matched,
      total_size_kb: files.reduce((sum, file) => sum + Math.floor(file.size_bytes / 1024), 0),
      skipped_files: skipped,
    };
    return { outputs: { ...emptyOutputs(readFiles), ...outputs, ...structure } };
  },
};

async function select(
  inputs: Inputs,
  base: string,
  context: BlockContext,
): Promise<{ paths: string[]; matched: number }> {
  const { patterns = [], line_start = 1, line_end = Infinity } = inputs;
  if (Boolean(inputs.path) === patterns.length > 0) throw new InvalidInputs("Give exactly one of path and patterns.");
  if (line_end < line_start) throw new InvalidInputs(`line_end (${line_end}) is before line_start (${line_start}).`);
  if (inputs.path) {
    const { path, stats } = await inspect(absolutePath(inputs.path, context));
    if (!stats) throw new Error(`File not found: ${path}`);
    return { paths: [path], matched: 1 };
  }
  const globs = patterns.map((pattern) => (pattern.startsWith("~/") ? absolutePath(pattern, context) : pattern));
  const { paths, matched } = await findFiles(base, { ...inputs, patterns: globs }, context.signal);
  if (paths.length === 0) {
    const filtered = matched > 0 ? `, apart from ${matched} left out by the filters` : "";
    throw new Error(`No files in ${base} match ${listNames(patterns, "or")}${filtered}.`);
  }
  return { paths: paths.slice(0, inputs.max_files), matched };
}

function readerFor(inputs: Inputs): (base: string, path: string) => Promise<Reading> {
  const { mode, max_file_size_kb: limit } = inputs;
  const decode = decoderFor(inputs.encoding);
  return async (base, path) => {
    const target = await inspect(resolve(base, path));
    const size = target.stats?.size ?? 0;
    if (size > limit * 1024) {
      return { path, reason: "too_large", details: `${Math.ceil(size / 1024)} KiB is over the limit of ${limit} KiB.` };
    }
    const bytes = await readBytes(target);
    const file = (content: string): ReadFile => ({ path, content, size_bytes: bytes.length });
    if (mode === "full" && MEDIA.test(path)) return { file: file(bytes.toString("base64")) };
    if (!isWide(inputs.encoding) && bytes.subarray(0, 4096).includes(0)) {
      return { path, reason: "binary", details: "There is a NUL byte in the first 4 KiB." };
    }
    const text = withUnixEndings(withoutBom(decode(bytes, path)));
    if (mode === "full") return { file: file(inputs.path ? selectLines(text, inputs) : text) };

    const { outline, structureOf } = await import("./outline/outline.ts");
    const content = await outline(path, text, mode === "summary");
    return { file: file(content), structure: inputs.path ? structureOf(path, text) : undefined };
  };
}

function selectLines(text: string, { line_start = 1, line_end }: Inputs): string {
  if (line_start === 1 && line_end === undefined) return text;
  return splitLines(text)
    .slice(line_start - 1, line_end)
    .join("");
}

function combine(files: ReadFile[]): string {
  if (files.length <= 1) return files[0]?.content ?? "";
  return dump({ files }, { seqNoIndent: true, lineWidth: -1 });
}
