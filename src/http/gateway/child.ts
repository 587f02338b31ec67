import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { parseJson } from "../../base/parse-json.ts";
import { clip } from "../../base/text.ts";
import { endGroup } from "../../process/command.ts";
import type { Channel, Listener } from "./source.ts";

/** How long a child has to go once its input is closed, and again after SIGTERM. */
const EXIT_MS = 1000;
/** How long output may still drain after the exit, in case a process that left the group holds the pipe. */
const DRAIN_MS = 200;
const LAST_LINES = 5;
const LINE_CHARACTERS = 500;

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
  const child = spawn(command, args, { cwd, env, detached: process.platform !== "win32", windowsHide: true });
  await once(child, "spawn");
  const end = (): void => void (child.pid && endGroup(child.pid));
  const lastLines: string[] = [];
  const note = (line: string): void => {
    log(line);
    if (line.trim() && lastLines.push(clip(line, LINE_CHARACTERS)) > LAST_LINES) lastLines.shift();
  };

  child.stdin.on("error", () => {}); // Its exit says more.
  createInterface({ input: child.stderr }).on("line", note);
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSONRPCMessageSchema.safeParse(parseJson(line)).data;
    if (message) listener.onMessage(message);
    else note(line);
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const gone = new Promise<string>((resolve) =>
    child.on("exit", (code, signal) => resolve(signal ? `was ended by ${signal}.` : `exited with code ${code}.`)),
  ).then(async (how) => {
    end();
    await Promise.race([closed, sleep(DRAIN_MS)]);
    listener.onEnd(lastLines.length > 0 ? `${how} Its last output:\n${lastLines.join("\n")}` : how);
  });

  return {
    send: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    async close() {
      const timers = [setTimeout(() => child.kill(), EXIT_MS), setTimeout(end, 2 * EXIT_MS)];
      child.stdin.end();
      await gone;
      timers.forEach(clearTimeout);
    },
  };
}
