import { readFile, realpath, stat } from "node:fs/promises";
import { hasCode, messageOf } from "../support/errors.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { compileSteps } from "./steps-document.ts";
import type { Workflow } from "./workflow.ts";
import { YamlDocument } from "./yaml.ts";

export class UnreadableFile extends Error {}

/** Throws `InvalidDocument` with every problem found, or `LimitExceeded`. */
export async function loadWorkflow(text: string, blockTypes: readonly string[]): Promise<Workflow> {
  const yaml = new YamlDocument(text);
  // A document that lacks both lists gets the errors of the kind that it was meant to be.
  const hasBlocks = ["blocks", "block", "outputs"].some((key) => yaml.hasTopKey(key));
  if (!hasBlocks || yaml.hasTopKey("steps")) return compileSteps(yaml, blockTypes);
  return (await import("./blocks-document.ts")).compileBlocks(yaml, blockTypes);
}

export async function loadWorkflowFile(path: string, blockTypes: readonly string[]): Promise<Workflow> {
  return { ...(await loadWorkflow(await readDocument(path), blockTypes)), file: await realpath(path) };
}

export async function readDocument(path: string): Promise<string> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size <= LIMITS.documentBytes)
      return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw unreadable(path, error);
  }
  throw new LimitExceeded("documentBytes");
}

export function unreadable(path: string, error: unknown): UnreadableFile {
  const notText = hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA") && "it is not UTF-8 text. Save it as UTF-8";
  const reason = hasCode(error, "ENOENT") ? "there is no such file" : notText || messageOf(error);
  return new UnreadableFile(`Cannot read ${path}: ${reason}.`);
}
