// `stepgate export` and `stepgate import`.
import { createWriteStream } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { RunStore } from "../store/run-store.ts";
import { StorageError } from "../store/storage-error.ts";
import { BadLine, damagedRuns, exportRun, idsToExport, importRun, rootsOf } from "../store/transfer.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { linesIn } from "../support/lines.ts";
import { printable } from "../support/printable.ts";
import { resolvePath, type Settings } from "../support/settings.ts";
import { EXIT } from "./main.ts";
import { print, printNote } from "./terminal.ts";
import { accepted, withRuntime } from "./with-runtime.ts";

export function exportRuns(settings: Settings, named: string[], output: string | undefined): Promise<void> {
  return withRuntime(settings, async (runtime) => {
    const { store } = runtime;
    const runs = await Promise.all(named.map(async (id) => accepted(await runtime.read(id))));
    const ids = runs.length > 0 ? rootsOf(runs) : await everyRun(store);
    let count = 0;
    async function* lines(): AsyncGenerator<string> {
      for (const id of ids) {
        for await (const line of exportRun(store, id)) {
          count += 1;
          yield line;
        }
      }
    }
    const written = output
      ? writeWhole(resolvePath(output, settings), lines())
      : pipeline(lines, process.stdout, { end: false });
    await written.catch(failing(`write ${output ?? "the output"}`));
    console.error(`Exported ${count} ${count === 1 ? "run" : "runs"}.`);
  });
}

export function importRuns(settings: Settings, file: string): Promise<void> {
  return withRuntime(settings, async ({ store }) => {
    const counts = { added: 0, updated: 0, unchanged: 0, refused: 0 };
    const importAll = async (): Promise<void> => {
      const input = file === "-" ? process.stdin : (await open(resolvePath(file, settings))).createReadStream();
      let number = 0;
      for await (const text of linesIn(input.setEncoding("utf8"))) {
        number += 1;
        const line = text.trim();
        try {
          if (line) counts[await importRun(store, line)] += 1;
        } catch (error) {
          if (!(error instanceof BadLine)) throw error;
          counts.refused += 1;
          complain(`Line ${number} was not imported: ${error.message}.`);
        }
      }
    };
    await importAll().catch(failing(`read ${file}`));
    print(
      `${Object.entries(counts)
        .map(([what, count]) => `${count} ${what}`)
        .join(", ")}.`,
    );
  });
}

async function everyRun(store: RunStore): Promise<string[]> {
  for (const { file, reason } of await damagedRuns(store)) complain(`${file} was not exported: ${reason}`);
  return idsToExport(store);
}

/** A failed export must not replace last night's good one. */
async function writeWhole(path: string, lines: AsyncIterable<string>): Promise<void> {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    await pipeline(lines, createWriteStream(temporary, { mode: 0o600, flush: true }));
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

function failing(what: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof StorageError
      ? error
      : new CommandFailed(printable(`Could not ${what}: ${messageOf(error)}`));
  };
}

function complain(message: string): void {
  printNote(`stepgate: ${message}`);
  process.exitCode = EXIT.refused;
}
