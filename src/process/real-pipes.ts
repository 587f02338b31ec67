// Node gives a command sockets for its output, and Linux cannot open a socket by name, so `> /dev/stderr` would fail.
import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The two ends of a pipe, as open files. */
export interface Pipe {
  read: number;
  write: number;
}

export function namesItsStreams(command: string): boolean {
  return /\/dev\/std(out|err)\b|\/(dev|proc\/self)\/fd\/[12]\b/.test(command);
}

/** For standard output and standard error. Gives none where sockets will do, or have to. */
export function openPipes(): Pipe[] {
  if (process.platform !== "linux") return [];
  const opened: number[] = [];
  const open = (path: string, flags: number): number => {
    const fd = openSync(path, flags);
    opened.push(fd);
    return fd;
  };
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "stepgate-pipes-"));
    const paths = [join(folder, "out"), join(folder, "err")];
    // Node has no call that makes a pipe.
    execFileSync("mkfifo", paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: "ignore" });
    return paths.map((path) => ({
      read: open(path, constants.O_RDONLY | constants.O_NONBLOCK),
      write: open(path, constants.O_WRONLY),
    }));
  } catch {
    for (const fd of opened) closeSync(fd);
    return [];
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
