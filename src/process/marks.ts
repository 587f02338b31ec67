// An agent's commands and a test's daemons have process groups of their own, so ending one group is not enough. They all inherit a mark.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export const MARK = "STEPGATE_PROCESS_MARK";
/** A process may start a child just before it is ended, so one sweep is not enough. */
const MOST_SWEEPS = 10;

/** Ends every process whose mark begins with this. On Windows, ending a process already ends its whole tree. */
export function endMarked(prefix: string): void {
  if (process.platform === "win32") return;
  const ended = new Set([process.pid]);
  for (let sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
    const found = pidsWith(`${MARK}=${prefix}`).filter((pid) => !ended.has(pid));
    if (found.length === 0) return;
    for (const pid of found) {
      ended.add(pid);
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has already gone.
      }
    }
  }
}

function pidsWith(variable: string): number[] {
  if (process.platform === "linux")
    return readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name) && environmentOf(name).includes(`\0${variable}`))
      .map(Number);
  const { stdout } = spawnSync("/bin/ps", ["-AEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 });
  return (stdout ?? "").split("\n").flatMap((line) => (line.includes(` ${variable}`) ? Number.parseInt(line, 10) : []));
}

function environmentOf(pid: string): string {
  try {
    return `\0${readFileSync(`/proc/${pid}/environ`, "latin1")}`;
  } catch {
    return ""; // It has gone, or is another user's.
  }
}
