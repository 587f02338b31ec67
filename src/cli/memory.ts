// The commands with which a person reads the memory, and moves it between stores.
import { createReadStream, createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { LEVELS, MOST_HITS } from "../memory/schema.ts";
import type { Memory } from "../memory/service.ts";
import { CommandFailed, hasCode, messageOf } from "../support/errors.ts";
import { linesIn } from "../support/lines.ts";
import { createLog } from "../support/log.ts";
import { printable } from "../support/printable.ts";
import type { Settings } from "../support/settings.ts";
import { indent, print, printJson } from "./terminal.ts";
import { wholeNumberFrom } from "./whole-numbers.ts";

export function addMemoryCommands(program: Command, settings: Settings): void {
  const group = program.command("memory").description("read what is remembered, and move it between stores");

  const search = group
    .command("search")
    .description("show the memories that match best, or without words the newest")
    .argument("[words...]");
  for (const level of LEVELS) search.option(`--${level} <name>`, `look only in this ${level}`);
  search
    .option("--limit <count>", "how many to show", wholeNumberFrom(1, MOST_HITS), 10)
    .option("--json", "print JSON")
    .action((words: string[], { limit, json, ...scope }) =>
      withMemory(settings, async (memory) => {
        const { browse } = await import("../memory/browse.ts");
        const found = await browse(memory, words.join(" "), scope, limit);
        if (json) return printJson(found.map(({ seq, ...rest }) => rest));
        const entries = found.map((hit) => {
          const heading = [hit.id, LEVELS.map((level) => hit[level]).join("/"), hit.created_at.slice(0, 10)];
          return `${[...heading, hit.authority].join("  ")}\n${indent(hit.content, 2)}`;
        });
        print(entries.join("\n\n") || "No memories found.");
      }),
    );

  group
    .command("export")
    .description("write the whole memory as JSON Lines")
    .argument("[file]", "a new file; by default, standard output")
    .action((file: string | undefined) =>
      withMemory(settings, async (memory) => {
        const { exportLines } = await import("../memory/transfer/export.ts");
        await memory.read((tx) =>
          pipeline(exportLines(tx), file ? createWriteStream(file, { flags: "wx", mode: 0o600 }) : process.stdout),
        );
      }),
    );

  group
    .command("import")
    .description("add what an export holds and the memory lacks")
    .argument("<file>")
    .action((file: string) =>
      withMemory(settings, async (service) => {
        const { importLines } = await import("../memory/transfer/import.ts");
        const { memory, place, link, audit, present } = await service
          .write((change) => importLines(change, linesOf(file), settings.secrets))
          .catch((error: unknown) =>
            Promise.reject(new Error(`Nothing was imported from ${file}. ${messageOf(error)}`)),
          );
        print(
          `Added memories: ${memory}, places: ${place}, links: ${link}, audit rows: ${audit}. Already there: ${present}.`,
        );
      }),
    );
}

async function withMemory(settings: Settings, use: (memory: Memory) => Promise<void>): Promise<void> {
  const memory = new (await import("../memory/service.ts")).Memory(settings, createLog(settings));
  try {
    await use(memory);
  } catch (error) {
    if (!hasCode(error, "EPIPE")) throw new CommandFailed(printable(messageOf(error)));
  } finally {
    await memory.close();
  }
}

function linesOf(file: string): AsyncIterable<string> {
  const text = Readable.toWeb(createReadStream(file)).pipeThrough(new TextDecoderStream("utf-8", { fatal: true }));
  return linesIn(text);
}
