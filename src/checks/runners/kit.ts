// Code that runs inside the project's processes. It gets there as the source text of its functions, so each of them
// may use only its arguments and Node's globals.
import type { TestId, TestResult } from "../../proof/results.ts";

/** Holds the scratch folder until a runner begins. The runner removes it, so that one which a test starts is not read. */
export const OUTERMOST = "STEPGATE_READING";

export type Kit = ReturnType<typeof makeKit>;
export type Injected = (kit: Kit) => unknown;

/** One line of a journal. Each runner's process keeps one. */
export interface Entry {
  /** The file or folder that has failed, unless the journal also says `ended`. */
  began?: string;
  /** Why it might not end. */
  reason?: string;
  ended?: true;
  /** Its `file` is absolute. */
  test?: TestResult;
  /** It left out a file, as `only` asked. */
  leftOut?: true;
  /** It left out a test, as `picked` asked. */
  picked?: true;
  /** The id of the process whose exit code stands for this one's. */
  parent?: number;
  /** The id of this process, once its failing exit code has been made 0. */
  excused?: number;
}

export interface KitSettings {
  scratch: string;
  variable: string;
  /** As in the request, but with absolute paths. */
  only?: string[];
  picked?: TestId[];
}

export function makeKit(load: NodeJS.Require, { scratch, variable, only, picked }: KitSettings) {
  // A copy, since tests may mock the module.
  const fs = { ...load("node:fs") } as typeof import("node:fs");
  const path: typeof import("node:path") = load("node:path");
  const { inspect }: typeof import("node:util") = load("node:util");
  const wanted = only && new Set(only);
  let journal: number | undefined;
  let hasFailed = false;
  let isExcused = false;

  /** The names sort by time. */
  const newFile = (folder: string): string =>
    path.join(scratch, folder, `${Date.now()}-${process.pid}-${Math.random().toString(36).slice(2)}`);

  const note = (entry: Entry): void => {
    hasFailed ||= entry.test?.status === "failed";
    journal ??= fs.openSync(newFile("journals"), "a");
    fs.writeSync(journal, `${JSON.stringify(entry)}\n`);
  };

  /** From here on, a runner that this process starts is a test's. */
  const claim = (): void => {
    delete process.env[variable];
  };

  const begin = (file: string): void => {
    claim();
    note({ began: file });
  };

  const realPath = (file: string): string => {
    try {
      return fs.realpathSync(load.resolve(path.resolve(file)));
    } catch {
      return file;
    }
  };

  const messageOf = (error: unknown): string => {
    if (typeof error === "string") return error;
    const { name = "Error", message, stack } = Object(error);
    if (typeof message !== "string") return inspect(error);
    return typeof stack === "string" && stack.includes(message) ? stack : `${name}: ${message}\n${stack ?? ""}`;
  };

  return {
    load,
    fs,
    path,
    scratch,
    picked,
    newFile,
    note,
    claim,
    begin,
    messageOf,
    /** The script that this process runs, with slashes. */
    program: process.argv[1] ? realPath(process.argv[1]).replaceAll(path.sep, "/") : "",
    hasOnly: wanted !== undefined,
    isOutermost: (): boolean => process.env[variable] === scratch,

    /** For a runner that has finished. If a recorded failure explains its exit code, that will be 0, and `a && b` goes on. */
    excuse(isExplained = hasFailed): void {
      isExcused = isExplained;
    },

    /** Runners set their exit code in listeners of their own, and this has to come after them all. */
    watchExit(): void {
      const { emit } = process;
      let isSignalled = false;
      process.emit = function (this: unknown, ...args: unknown[]) {
        // Only a real signal comes with its name twice.
        isSignalled ||= /^SIG(INT|TERM|HUP)$/.test(String(args[0])) && args[1] === args[0];
        if (args[0] === "uncaughtExceptionMonitor") isExcused = false;
        const result = Reflect.apply(emit, this, args);
        if (args[0] === "exit" && isExcused && !isSignalled && Number(process.exitCode)) {
          note({ excused: process.pid });
          process.exitCode = 0;
        }
        return result;
      } as typeof emit;
    },

    /** Listens for each CommonJS module that has loaded from a path that matches. */
    onLoad(pattern: RegExp, listener: (module: NodeJS.Module) => void): void {
      const { prototype } = load("node:module");
      const { load: loadModule } = prototype;
      prototype.load = function (this: NodeJS.Module, file: string, ...rest: unknown[]) {
        loadModule.call(this, file, ...rest);
        if (pattern.test(file.replaceAll(path.sep, "/"))) listener(this);
      };
    },

    /** Asking about a file that is not wanted marks the run as partial. */
    keeps(file: string): boolean {
      if (!wanted || wanted.has(path.resolve(file))) return true;
      note({ leftOut: true });
      return false;
    },

    /** Drops the options that match, and adds others where they cannot swallow a file's name. */
    changeOptions(dropped: RegExp, added: string[]): void {
      const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
      const kept = process.argv.slice(2, end).filter((word, at, words) => {
        const isValue = /^(\d+|true|false)$/.test(word) && /^[^=]+$/.test(words[at - 1] ?? "");
        return !dropped.test(isValue ? (words[at - 1] ?? "") : word);
      });
      process.argv = process.argv.slice(0, 2).concat(kept, added, process.argv.slice(end));
    },

    /** Begins a run of the whole folder. If that is cut short, its last words say why. Finding no tests is an end. */
    beginFolder(): void {
      begin(process.cwd());
      const last = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"] as const) {
        const { write } = process[name];
        process[name].write = function (this: unknown, ...args: unknown[]) {
          last[name] = (last[name] + String(args[0])).slice(-4000);
          return Reflect.apply(write, this, args);
        };
      }
      process.on("uncaughtExceptionMonitor", (error) => {
        last.stderr = messageOf(error);
      });
      process.on("exit", () => {
        const foundNone = /^\W*(\d+m\W*)*(Error: )?No test(s| files) found/m.test(`${last.stdout}\n${last.stderr}`);
        note(foundNone ? { ended: true } : { reason: last.stderr });
      });
    },
  };
}
