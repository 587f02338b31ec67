import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import type { Owner } from "../engine/run.ts";
import { entryArguments } from "../support/entry-points.ts";
import type { CommandLine, CommandOptions, CommandResult } from "./command.ts";
import { GroupNotes } from "./group-notes.ts";
import { lineReader, type News, type Order } from "./helper-protocol.ts";

/** Runs commands in the small process of src/command-process.ts, which is started for the first. */
export class CommandHelper {
  readonly #arguments: string[];
  readonly #groups: GroupNotes;
  readonly #listeners = new Map<number, (news: News) => void>();
  #helper: ChildProcess | undefined;
  #lastId = 0;

  constructor(notesFolder: string, owner: Owner) {
    this.#arguments = [notesFolder, JSON.stringify(owner)];
    this.#groups = new GroupNotes(notesFolder, owner);
  }

  /** As `runCommand`. */
  run(command: CommandLine, { signal, onOutput, input, ...options }: CommandOptions): Promise<CommandResult> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = ++this.#lastId;
      let failure: { error: unknown } | undefined;
      const fail = (error: unknown): void => {
        failure ??= { error };
        this.#send({ id, abort: true });
      };
      const onAbort = (): void => fail(signal.reason);
      signal.addEventListener("abort", onAbort);
      this.#listeners.set(id, (news) => {
        if ("chunk" in news) {
          try {
            if (!failure) onOutput?.(news.chunk, news.stream);
          } catch (error) {
            fail(error);
          }
          return;
        }
        signal.removeEventListener("abort", onAbort);
        this.#listeners.delete(id);
        this.#holdProcess();
        if (failure) reject(failure.error);
        else if ("result" in news) resolve(news.result);
        else reject(Object.assign(new Error(), news.error));
      });
      this.#helper ??= this.#start();
      this.#holdProcess();
      this.#send({ id, command, capture: onOutput !== undefined, hasInput: input !== undefined, ...options });
      if (input !== undefined) this.#feed(id, typeof input === "string" ? Readable.from(input) : input);
    });
  }

  close(): void {
    this.#helper?.stdin?.end();
  }

  #feed(id: number, input: Readable): void {
    input
      .setEncoding("utf8")
      .on("data", (piece: string) => this.#send({ id, input: piece }))
      .on("end", () => this.#send({ id, input: null }));
  }

  #send(order: Order): void {
    this.#helper?.stdin?.write(`${JSON.stringify(order)}\n`);
  }

  #start(): ChildProcess {
    // Detached, so that Ctrl-C at a terminal reaches only the server, which decides what becomes of the commands.
    const helper = spawn(process.execPath, [...entryArguments("command-process"), ...this.#arguments], {
      stdio: ["pipe", "pipe", "ignore"],
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const lose = (): void => {
      if (this.#helper !== helper) return;
      this.#helper = undefined;
      this.#groups.endOwn();
      const error = { message: "The process that runs the server's commands was lost." };
      for (const [id, listener] of this.#listeners) listener({ id, error });
    };
    helper.stdin?.on("error", () => {});
    helper.stdout?.setEncoding("utf8").on(
      "data",
      lineReader<News>((news) => this.#listeners.get(news.id)?.(news)),
    );
    return helper.on("error", lose).on("close", lose);
  }

  /** An idle helper must not keep this process alive. */
  #holdProcess(): void {
    for (const handle of [this.#helper, this.#helper?.stdout as Socket | undefined]) {
      if (this.#listeners.size > 0) handle?.ref();
      else handle?.unref();
    }
  }
}
