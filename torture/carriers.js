// The processes that carry unattended runs, and the ways of killing them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { finished } from "node:stream/promises";
import { dist } from "../test/support/server.js";
import { descendantsOf } from "./evidence.js";

const LONGEST_EXIT_MS = 60_000;

/** Each is given the carrier's pid, and lists what gets which signal. The carrier is always the first to go. */
export const KILLS = {
  lone_kills: (pid) => [[pid, "SIGKILL"]],
  tree_kills: (pid) => [pid, ...descendantsOf(pid).map((child) => child.pid)].map((each) => [each, "SIGKILL"]),
  /** With the helper that would end its agents, so that only the next carrier can. */
  helper_kills(pid) {
    const helpers = descendantsOf(pid).filter(({ command }) => command.includes("command-process"));
    const frozen = helpers.map((helper) => [helper.pid, "SIGSTOP"]);
    return [...frozen, ...[pid, ...helpers.map((helper) => helper.pid)].map((each) => [each, "SIGKILL"])];
  },
  /** As Ctrl-C does: to its whole process group. */
  interrupts: (pid) => [[-pid, "SIGINT"]],
};

export function signalAll(signals) {
  for (const [pid, signal] of signals) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended by itself.
    }
  }
}

export class Carrier {
  hasExited = false;
  /** Present if it ended with an error of its own. */
  error;
  printed = "";
  /** Gives its exit code. */
  exited;
  #child;
  #isKilled = false;

  constructor({ cwd, env }, args) {
    this.#child = spawn(process.execPath, [dist("cli.js"), ...args], {
      cwd,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    this.pid = this.#child.pid;
    this.#child.stdout.on("data", (chunk) => {
      this.printed += chunk;
    });
    let said = "";
    this.#child.stderr.on("data", (chunk) => {
      said += chunk;
    });
    this.exited = once(this.#child, "exit").then(async ([code]) => {
      this.hasExited = true;
      // Exit code 1 is also that of a run which failed, or which another process took. A test's stack is indented further.
      if (!this.#isKilled && (![0, 1].includes(code) || /^ {4}at .*:\d+/m.test(said)))
        this.error = `stepgate ${args[0]} exited with ${code}: ${said.slice(-1000)}`;
      if (!this.#isKilled) await finished(this.#child.stdout);
      return code;
    });
  }

  kill(how = KILLS.interrupts) {
    this.#isKilled = true;
    if (!this.hasExited) signalAll(how(this.pid));
    const timer = setTimeout(() => {
      this.error = "a carrier did not exit when it was told to";
      this.#child.kill("SIGKILL");
    }, LONGEST_EXIT_MS);
    return this.exited.finally(() => clearTimeout(timer));
  }
}
