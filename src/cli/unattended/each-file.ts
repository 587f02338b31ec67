// The list of `--each`, from a file or from standard input.
import { createReadStream } from "node:fs";
import type { JsonObject } from "../../base/json.ts";
import { CommandFailed } from "../../support/errors.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { unreadable } from "../../workflow/load.ts";
import { type ListedTask, readTasks } from "../../workflow/task-lists/tasks.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { printNote } from "../terminal.ts";

const MOST_BYTES = 16 * 1024 * 1024;
const MOST_NAMED = 20;

/** Says what it leaves out. */
export async function readEachFile(
  given: string,
  workflow: Workflow,
  shared: JsonObject,
  settings: Settings,
): Promise<ListedTask[]> {
  const name = given === "-" ? "standard input" : resolvePath(given, settings);
  const text = await textOf(given === "-" ? process.stdin : createReadStream(name)).catch((error) => {
    throw unreadable(name, error);
  });
  const { tasks, leftOut } = readTasks(text, name, workflow, shared);
  for (const { place, as } of leftOut.slice(0, MOST_NAMED)) printNote(`${place} is left out: it is ${as}.`);
  if (leftOut.length > MOST_NAMED) printNote(`${leftOut.length - MOST_NAMED} more are left out.`);
  return tasks;
}

async function textOf(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MOST_BYTES) throw new CommandFailed("it is over the limit of 16 MiB");
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // Windows PowerShell's `>` writes UTF-16, and marks it so.
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
}
