// Loopback is open to every account of a machine, while the runs are one account's alone. Only Linux tells whose a connection is.
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { HttpError } from "./exchange.ts";

const TABLES = ["/proc/net/tcp", "/proc/net/tcp6"];
const ROOT = 0;

/** `elsewhere` is a caller with no socket in this kernel, as when Windows calls into WSL. */
type Caller = "own" | "other" | "elsewhere";

const admitted = new WeakSet<Socket>();

/** For a route that no token guards. `variable` is the token that would open it to others. */
export async function requireOwnAccount({ socket }: IncomingMessage, variable: string): Promise<void> {
  if (process.platform !== "linux" || admitted.has(socket)) return;
  const { localPort = 0, remotePort = 0 } = socket;
  const ask = async (): Promise<Caller> => {
    const tables = await Promise.all(TABLES.map((file) => readFile(file, "latin1").catch(() => "")));
    return callerIn(tables.join(""), { localPort, remotePort, uid: process.geteuid?.() ?? ROOT });
  };
  // A table can skip a row if it changes while it is read.
  if ((await ask()) !== "own" && (await ask()) === "other") {
    const message = `This server answers only the account that started it. To share it, start it with ${variable}.`;
    throw new HttpError(403, "forbidden", message);
  }
  admitted.add(socket);
}

/** A socket that has been closed has no owner any more, so whoever hangs up early is taken for another account. */
export function callerIn(table: string, server: { localPort: number; remotePort: number; uid: number }): Caller {
  const { localPort, remotePort, uid } = server;
  const portOf = (address = ""): number => Number.parseInt(address.split(":")[1] ?? "", 16);
  const rows = table.split("\n").map((line) => {
    const [, from, to, , , , , owner, , inode] = line.trim().split(/\s+/);
    return { from: portOf(from), to: portOf(to), isOwn: inode !== "0" && [uid, ROOT].includes(Number(owner)) };
  });
  const callers = rows.filter(({ from, to }) => from === remotePort && to === localPort);
  if (callers.length > 0) return callers.every(({ isOwn }) => isOwn) ? "own" : "other";
  // Some kernels list no socket at all, not even the one that listens.
  const own = rows.filter(({ from }) => from === localPort);
  return own.length === 0 || own.some(({ to }) => to === remotePort) ? "elsewhere" : "other";
}
