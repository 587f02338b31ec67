// Loopback is open to every account of a machine, while the runs are one account's alone. Only Linux tells whose a connection is.
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { HttpError } from "./exchange.ts";

const [IPV4, IPV6] = ["/proc/net/tcp", "/proc/net/tcp6"];
const ROOT = 0;

/** `elsewhere` is a caller with no socket in this kernel, as when Windows calls into WSL. */
type Caller = "own" | "other" | "elsewhere";

const admitted = new WeakSet<Socket>();
const dueReadings = new Map<string, Promise<string>>();
let lastReading = Promise.resolve("");

/** For a route that no token guards. `variable` is the token that would open it to others. */
export async function requireOwnAccount({ socket }: IncomingMessage, variable: string): Promise<void> {
  if (process.platform !== "linux" || admitted.has(socket)) return;
  if (!(await isWelcome(socket))) {
    const message = `This server answers only the account that started it. To share it, start it with ${variable}.`;
    throw new HttpError(403, "forbidden", message);
  }
  admitted.add(socket);
}

async function isWelcome({ localPort, remotePort, remoteFamily }: Socket): Promise<boolean> {
  const ask = async (...files: string[]): Promise<Caller> => {
    const tables = await Promise.all(files.map(readTable));
    return callerIn(tables.join(""), { localPort, remotePort, uid: process.geteuid?.() ?? ROOT });
  };
  if ((await ask(remoteFamily === "IPv6" ? IPV6 : IPV4)) === "own") return true;
  // A table can skip a row if it changes while it is read, so one reading cannot show that a row is missing.
  const callers = [await ask(IPV4, IPV6), await ask(IPV4, IPV6)];
  return callers.includes("own") || !callers.includes("other");
}

/** The kernel takes milliseconds to list its sockets, so the connections that come during one reading share the next. */
function readTable(file: string): Promise<string> {
  const due = dueReadings.get(file);
  if (due) return due;
  lastReading = lastReading.then(() => {
    dueReadings.delete(file);
    return readFile(file, "latin1").catch(() => "");
  });
  dueReadings.set(file, lastReading);
  return lastReading;
}

/** A socket that has been closed has no owner or port any more, so whoever hangs up early is taken for another account. */
export function callerIn(table: string, server: { localPort?: number; remotePort?: number; uid: number }): Caller {
  const { localPort, remotePort, uid } = server;
  if (!localPort || !remotePort) return "other";
  const [own, caller] = [localPort, remotePort].map((port) => port.toString(16).toUpperCase().padStart(4, "0"));
  const rowsBetween = (from = "", to = ""): string[][] =>
    (table.match(new RegExp(`:${from} \\w+:${to} .*`, "g")) ?? []).map((row) => row.split(/ +/));
  const callers = rowsBetween(caller, own);
  if (callers.length > 0)
    return callers.every(([, , , , , , owner, , inode]) => inode !== "0" && [uid, ROOT].includes(Number(owner)))
      ? "own"
      : "other";
  // Some kernels list no socket at all, not even the one that listens.
  return rowsBetween(own, "0000").length === 0 || rowsBetween(own, caller).length > 0 ? "elsewhere" : "other";
}
