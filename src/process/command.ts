import { type ChildProcess, spawnSync } from "node:child_process";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import spawn from "cross-spawn";
import { endMarked, MARK } from "./marks.ts";
import { openPipes } from "./real-pipes.ts";

/** A line for the system's shell, or a program and its arguments. */
export type CommandLine = string | [program: string, ...args: string[]];

export type Stream = "stdout" | "stderr";

export interface CommandOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  /** Ends the command and rejects with the signal's reason. */
  signal: AbortSignal;
  /** Without a listener the output is discarded. One that throws ends the command and rejects with that error. */
  onOutput?: (chunk: string, stream: Stream) => void;
  /** Ends whatever the command leaves running, instead of waiting for it to close the output. */
  endChildren?: boolean;
  /** Its standard input: all of it, or a stream of text that may answer its output. Without this it has none. */
  input?: string | Readable;
  /** Everything that the command starts ends with it, in any process group, and also if this process dies. */
  leavesNothing?: boolean;
  /** It can open its output by name, as `/dev/stdout`. That costs one more process. */
  realPipes?: boolean;
}

export interface CommandResult {
  /** Negative for death by a signal. */
  exitCode: number;
  timedOut: boolean;
}

export type RunCommand = (command: CommandLine, options: CommandOptions) => Promise<CommandResult>;

/** Told of each process group, so that one which outlives this process can be ended by the next. */
export interface GroupObserver {
  /** An open file to which a shell can add the line `+PID` by itself. */
  readonly fd: number | undefined;
  /** The server whose commands these are, which need not be this process. */
  readonly ownerPid: number;
  /** A mark that no other command has, and by which this owner's are found once it has died. */
  newMark(): string;
  spawned(pid: number, notedByShell: boolean): void;
  ended(pid: number): void;
}

/** How long output may still drain after the group was ended, in case a process that left the group holds the pipe. */
const DRAIN_MS = 200;
const WINDOWS = process.platform === "win32";
/**
 * Comes before the command, so that there is no moment at which a kill would leave it running and unnoted.
 * If the owner has died by then, its notes may have been read already, so the command does not start. A limit on the
 * size of files must cost only the note, and not end the shell.
 */
const noteOwnGroup = (ownerPid: number): string =>
  `trap '' XFSZ; echo +$$ >&3 2>/dev/null; trap - XFSZ; exec 3>&-; kill -0 ${ownerPid} || exit; `;

/** Runs a command in a process group of its own. */
export function runCommand(
  command: CommandLine,
  options: CommandOptions,
  observer?: GroupObserver,
): Promise<CommandResult> {
  const { cwd, env, signal, onOutput, input } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const notes = typeof command === "string" && !WINDOWS ? observer?.fd : undefined;
    const preamble = notes && observer ? noteOwnGroup(observer.ownerPid) : "";
    const [program, ...args] = typeof command === "string" ? [preamble + command] : command;
    const mark = options.leavesNothing ? observer?.newMark() : undefined;
    const [child, outputs] = withOutputs(options, (stdout, stderr) =>
      spawn(program, args, {
        cwd,
        env: mark ? { ...env, [MARK]: mark } : env,
        shell: typeof command === "string",
        stdio: [input === undefined ? "ignore" : "pipe", stdout, stderr, ...(notes ? [notes] : [])],
        detached: !WINDOWS,
        windowsHide: true,
      }),
    );
    const { pid } = child;
    child.on("error", reject);
    if (pid === undefined) return;
    observer?.spawned(pid, notes !== undefined);
    // A command need not read all that it is given.
    child.stdin?.on("error", () => {});
    if (typeof input === "string") child.stdin?.end(input);
    // `pipe` would touch `process.stdout`, which makes it non-blocking, and the helper's writes there must block.
    else input?.on("data", (text) => child.stdin?.write(text)).on("end", () => child.stdin?.end());

    let timedOut = false;
    let failure: { error: unknown } | undefined;
    let draining: NodeJS.Timeout | undefined;
    let lingering: NodeJS.Timeout | undefined;
    const end = (): void => {
      endGroup(pid);
      draining ??= setTimeout(() => {
        for (const stream of outputs) stream?.destroy();
      }, DRAIN_MS);
    };
    const fail = (error: unknown): void => {
      failure ??= { error };
      end();
    };
    const onAbort = (): void => fail(signal.reason);
    const timer = setTimeout(() => {
      timedOut = true;
      end();
    }, options.timeoutMs);
    signal.addEventListener("abort", onAbort);

    for (const [at, stream] of (["stdout", "stderr"] as const).entries()) {
      outputs[at]?.setEncoding("utf8").on("data", (chunk: string) => {
        try {
          if (!failure) onOutput?.(chunk, stream);
        } catch (error) {
          fail(error);
        }
      });
    }
    // A child that relays the output gets a moment to finish.
    child.on("exit", () => {
      if (options.endChildren) lingering = setTimeout(end, DRAIN_MS);
    });
    // The child's own `close` waits only for the streams that Node made.
    const drained = Promise.all(outputs.map((stream) => stream && new Promise((done) => stream.on("close", done))));
    child.on("close", async (code, killedBy) => {
      await drained;
      if (options.endChildren) endGroup(pid);
      if (mark) endMarked(mark);
      clearTimeout(lingering);
      clearTimeout(timer);
      clearTimeout(draining);
      signal.removeEventListener("abort", onAbort);
      observer?.ended(pid);
      if (failure) reject(failure.error);
      else resolve({ exitCode: code ?? -constants.signals[killedBy ?? "SIGKILL"], timedOut });
    });
  });
}

type Output = "pipe" | "ignore" | number;

/** Starts a child, and gives its standard output and standard error. */
function withOutputs(
  { onOutput, realPipes }: CommandOptions,
  start: (stdout: Output, stderr: Output) => ChildProcess,
): [ChildProcess, (Readable | null)[]] {
  const pipes = onOutput && realPipes ? openPipes() : [];
  const streams = pipes.map(({ read }) => new Socket({ fd: read, writable: false }));
  const usual = onOutput ? "pipe" : "ignore";
  try {
    const child = start(pipes[0]?.write ?? usual, pipes[1]?.write ?? usual);
    return [child, pipes.length > 0 ? streams : [child.stdout, child.stderr]];
  } finally {
    // Each stream ends once the child's copies are closed too, or at once if there is no child.
    for (const { write } of pipes) closeSync(write);
  }
}

export function endGroup(pid: number): void {
  try {
    if (WINDOWS) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
    else process.kill(-pid, "SIGKILL");
  } catch {
    // The group has already gone.
  }
}
