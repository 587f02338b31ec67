import { access, constants } from "node:fs/promises";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { mapStrings } from "../base/json.ts";
import { messageOf } from "../support/errors.ts";
import type { BlockContext, BlockType, Finished } from "./block.ts";
import { describeChanges } from "./files/changes.ts";
import { absolutePath, inspect, MAX_SIZE, readBytes, writeBytes } from "./files/disk.ts";
import { BOM, decoderFor, encode, withoutBom } from "./files/encoding.ts";
import { inTurn } from "./files/io-queue.ts";
import { withUnixEndings } from "./files/lines.ts";
import { applyOperation, type Operation, operationSchema } from "./files/operations.ts";
import { pathInput, writableEncodingInput } from "./files/schema.ts";

interface Inputs {
  path: string;
  operations: Operation[];
  encoding: string;
  create_if_missing: boolean;
  backup: boolean;
  dry_run: boolean;
  atomic: boolean;
}

export const editFile: BlockType<Inputs> = {
  description: `Edits a text file of up to ${MAX_SIZE}, keeping its mode, its BOM and its CRLF line endings.`,
  inputs: {
    type: "object",
    required: ["path", "operations"],
    additionalProperties: false,
    properties: {
      path: pathInput,
      operations: {
        type: "array",
        jsonText: true,
        items: operationSchema,
        description: "Edits, each applied to the result of the one before. A list, or JSON text of one.",
      },
      encoding: writableEncodingInput,
      create_if_missing: { type: "boolean", default: false, description: "Treat a missing file as an empty one." },
      backup: { type: "boolean", default: true, description: "Keep the old content in `<path>.bak`." },
      dry_run: { type: "boolean", default: false, description: "Report the changes and write nothing." },
      atomic: {
        type: "boolean",
        default: true,
        description: "A bad operation crashes the block and changes nothing. If false, the good ones are kept.",
      },
    },
  },
  outputs: {
    operations_applied: { description: "How many operations worked.", empty: 0 },
    lines_added: { description: "Lines inserted where none were removed.", empty: 0 },
    lines_removed: { description: "Lines removed where none were inserted.", empty: 0 },
    lines_modified: { description: "The longer side of each replaced stretch, summed.", empty: 0 },
    diff: { description: "The changes as a unified diff; one large hunk if a finer one takes too long.", empty: "" },
    backup_path: { description: "The backup's absolute path, or null if none was written.", empty: null },
    success: { description: "False if `errors` has any, which fails the block.", empty: true },
    errors: { description: "A message for each bad operation, when `atomic` is false.", empty: [] },
  },

  run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const path = absolutePath(inputs.path, context);
    return inTurn(path, context, () => edit(path, inputs, context));
  },
};

async function edit(path: string, inputs: Inputs, context: BlockContext): Promise<Finished> {
  const file = await inspect(path);
  const original = !file.stats && inputs.create_if_missing ? Buffer.alloc(0) : await readBytes(file);
  const before = decoderFor(inputs.encoding)(original, file.path);
  const { after, errors } = await applyAll(before, inputs, context.signal);
  const bytes = encode(after, inputs.encoding);
  const changes = await describeChanges(basename(file.path), before, after);

  let backupPath: string | null = null;
  if (!inputs.dry_run) {
    context.signal.throwIfAborted();
    if (inputs.backup && file.stats) {
      await access(file.path, constants.W_OK);
      backupPath = `${file.path}.bak`;
      await writeBytes(await inspect(backupPath), original, { mode: file.stats.mode });
    }
    if (after !== before || !file.stats) await writeBytes(file, bytes, { createParents: true });
  }
  const success = errors.length === 0;
  const applied = inputs.operations.length - errors.length;
  const outputs = { operations_applied: applied, ...changes, backup_path: backupPath, success, errors };
  return success ? { outputs } : { outputs, failure: errors.join(" ") };
}

/** Operations see no BOM, and `\n` for a file's CRLF. A file with mixed endings is edited as it stands. */
async function applyAll(
  before: string,
  { operations, atomic }: Inputs,
  signal: AbortSignal,
): Promise<{ after: string; errors: string[] }> {
  const crlf = before.includes("\r\n") && !/(?<!\r)\n/.test(before);
  const plain = crlf ? withUnixEndings : (text: string): string => text;
  const errors: string[] = [];
  let text = plain(withoutBom(before));
  for (const [index, operation] of operations.entries()) {
    // Other runs, and a cancel, get their turn between operations.
    await setImmediate(undefined, { signal });
    try {
      text = applyOperation(text, mapStrings(operation, plain) as Operation);
    } catch (error) {
      const message = `Operation ${index + 1} (${operation.type}): ${messageOf(error)}`;
      if (atomic) throw new Error(message);
      errors.push(message);
    }
  }
  return { after: (before.startsWith(BOM) ? BOM : "") + (crlf ? text.replace(/\r?\n/g, "\r\n") : text), errors };
}
