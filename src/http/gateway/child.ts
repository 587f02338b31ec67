import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import { clip } from "../../base/text.ts";
import { endGroup } from "../../process/command.ts";
import { messageOf } from "../../support/errors.ts";
import { linesIn } from "../../support/lines.ts";
import { readServerMessage } from "./rpc.ts";
import type { Channel, Listener } from "./source.ts";
import { toWire } from "./wire.ts";

/** How long a child has to go once its input is closed, and again after SIGTERM. */
const EXIT_MS = 1000;
/** How long output may still drain after the exit, in case a process that left the group holds the pipe. */
const DRAIN_MS = 200;
const LAST_LINES = 5;
const LINE_CHARACTERS = 500;
/** In characters. */
const LONGEST_LOG_LINE = 64 * 1024;
const LONGEST_MESSAGE = 128 * 1024 * 1024;

export interface ChildCommand {
  command: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Runs a stdio server in a process group of its own, since ending a wrapper such as `npx` would not end the server. */
export async function startChild(
  { command, args, cwd, env }: ChildCommand,
  listener: Listener,
  log: (line: string) => void,
): Promise<Channel> {
  const options = { cwd, env, detached: process.platform !== "win32", windowsHide: true };
  const child = spawn(command, args, options) as ChildProcessWithoutNullStreams;
  await once(child, "spawn");
  const end = (): void => void (child.pid && endGroup(child.pid));
  const lastLines: string[] = [];
  const note = (line: string): void => {
    log(line);
    if (line.trim() && lastLines.push(clip(line, LINE_CHARACTERS)) > LAST_LINES) lastLines.shift();
  };

  child.stdin.on("error", () => {}); // Its exit says more.
  const hear = (line: string): void => {
    // Nobody can tell which call it answers, so the server is stopped and all its calls fail.
    if (line.length > LONGEST_MESSAGE) return void listener.onEnd("sent a message of over 128 MiB, and was stopped.");
    const message = readServerMessage(line);
    if (message) listener.onMessage(message);
    else note(line.slice(0, LONGEST_LOG_LINE));
  };
  const follow = (output: Readable, longest: number, onLine: (line: string) => void): Promise<void> =>
    forEachLine(output, longest, onLine).catch((error) => listener.onEnd(`could not be read: ${messageOf(error)}`));
  const closed = Promise.all([
    follow(child.stderr, LONGEST_LOG_LINE, note),
    follow(child.stdout, LONGEST_MESSAGE, hear),
  ]);
  const gone = new Promise<string>((resolve) =>
    child
      .on("exit", (code, signal) => resolve(signal ? `was ended by ${signal}.` : `exited with code ${code}.`))
      // On Windows, a missing program is found out only after the shell has been spawned.
      .on("error", ({ message }) => resolve(`failed: ${message}.`)),
  ).then(async (how) => {
    end();
    await Promise.race([closed, sleep(DRAIN_MS)]);
    listener.onEnd(lastLines.length > 0 ? `${how} Its last output:\n${lastLines.join("\n")}` : how);
  });

  return {
    send: (message) => void child.stdin.write(`${toWire(message)}\n`),
    async close() {
      const timers = [setTimeout(() => child.kill(), EXIT_MS), setTimeout(end, 2 * EXIT_MS)];
      child.stdin.end();
      await gone;
      timers.forEach(clearTimeout);
    },
  };
}

async function forEachLine(output: Readable, longest: number, onLine: (line: string) => void): Promise<void> {
  for await (const line of linesIn(output.setEncoding("utf8"), longest)) onLine(line);
}
