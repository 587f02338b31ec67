import { spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname, uptime } from "node:os";
import type { Owner } from "../engine/run.ts";
import { hasCode } from "../support/errors.ts";

const TICKS_PER_SECOND = 100;

let bootId: string | undefined;
let ownSpace: string | undefined;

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
  const { pid } = process;
  return { host: hostname(), pid, started: startOf(pid) ?? "", pidSpace: pidSpace(), worker: randomUUID().slice(-12) };
}

export function pidSpace(): string {
  ownSpace ??= createHash("sha256").update(`${hostname()} ${describePidSpace()}`).digest("hex").slice(0, 12);
  return ownSpace;
}

/** Whether an owner's pid means the same here. */
export function seesPidOf(owner: Pick<Owner, "pidSpace">): boolean {
  return owner.pidSpace === pidSpace();
}

export function isThisProcess(owner: Owner): boolean {
  return owner.pid === process.pid && seesPidOf(owner) && isRunning(owner);
}

/** Only for an owner whose pid this process sees. */
export function isRunning({ pid, started }: Pick<Owner, "pid" | "started">): boolean {
  const now = startOf(pid);
  return now === started || now === "";
}

/** Whether Linux says that it began since this machine last started, in whichever container. */
export function isOfThisBoot({ started }: Pick<Owner, "started">): boolean {
  return started !== "" && started.split("-")[0] === startOf(process.pid)?.split("-")[0];
}

function describePidSpace(): string {
  if (process.platform !== "linux") return process.platform;
  try {
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8");
    // A namespace's number passes to a later one, but the start of its first process does not.
    if (readlinkSync("/proc/self") === String(process.pid))
      return boot + readlinkSync("/proc/self/ns/pid") + startOf(1);
  } catch {}
  // With no /proc, or that of another namespace, no other process can be looked up.
  return randomUUID();
}
