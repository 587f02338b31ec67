import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import type { Owner } from "../engine/run.ts";
import { hasCode } from "../support/errors.ts";

const TICKS_PER_SECOND = 100;

let bootId: string | undefined;

/**
 * What tells a process from a later one with the same pid, or undefined if no such process is running.
 * Only Linux gives a start time cheaply; elsewhere a live pid is taken at its word.
 */
export function startOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0) && "";
    bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8);
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The command's name comes in brackets and may hold anything, so fields are counted from its end.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : `${bootId}-${fields[19]}`;
  } catch (error) {
    return hasCode(error, "ENOENT", "ESRCH") ? undefined : "";
  }
}

/** Roughly when a process began: undefined if there is none, and Infinity if the system will not say. */
export function beganAt(pid: number): number | undefined {
  const start = startOf(pid);
  if (start === undefined) return undefined;
  if (start !== "") return Date.now() - (uptime() - Number(start.split("-")[1]) / TICKS_PER_SECOND) * 1000;
  const { stdout } = spawnSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8", env: { LC_ALL: "C" } });
  return Date.parse(stdout) || Infinity;
}

export function newOwner(): Owner {
  return { host: hostname(), pid: process.pid, started: startOf(process.pid) ?? "", worker: randomUUID().slice(-12) };
}

/** For an owner on this host. */
export function isRunning({ pid, started }: Pick<Owner, "pid" | "started">): boolean {
  const now = startOf(pid);
  return now === started || now === "";
}
