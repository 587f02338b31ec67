// The processes that carry unattended runs, and the ways of killing them.
import { spawn } from "node:child_process";
import { once } from "node:events";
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

export class Carrier {
  hasExited = false;
  /** Present if it ended with an error of its own. */
  error;
  #child;
  #exited;
  #isKilled = false;

  constructor({ cwd, env }, args) {
    this.#child = spawn(process.execPath, [dist("cli.js"), ...args], {
      cwd,
      env,
      stdio: ["ignore", "ignore", "pipe"],
      detached: true,
    });
    let said = "";
    this.#child.stderr.on("data", (chunk) => {
      said += chunk;
    });
    this.#exited = once(this.#child, "exit").then(([code]) => {
      this.hasExited = true;
      // Exit code 1 is also that of a run which failed, or which another process took.
      if (!this.#isKilled && (![0, 1].includes(code) || /^\s+at .*:\d+/m.test(said)))
        this.error = `stepgate ${args[0]} exited with ${code}: ${said.slice(-1000)}`;
    });
  }

  kill(how = KILLS.interrupts) {
    this.#isKilled = true;
    for (const [pid, signal] of this.hasExited ? [] : how(this.#child.pid)) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended by itself.
      }
    }
    const timer = setTimeout(() => {
      this.error = "a carrier did not exit when it was told to";
      this.#child.kill("SIGKILL");
    }, LONGEST_EXIT_MS);
    return this.#exited.finally(() => clearTimeout(timer));
  }
}
