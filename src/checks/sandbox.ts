// Which sandbox a clean check gets, and the line that starts a command in it.
import { execFile } from "node:child_process";
import { constants } from "node:os";
import type { CommandLine } from "../process/command.ts";
import type { Ran } from "../proof/lab.ts";
import type { Sandbox } from "../proof/suite.ts";
import type { Settings } from "../support/settings.ts";
import { shellWord } from "../support/shell-word.ts";
import { findProgram } from "./clean-env.ts";

const PROBE_MS = 20_000;
const CANNOT_RUN = 126;
/** Root would keep its capabilities, and could undo the mounts. */
const ISOLATION = "--unshare-all --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split(" ");
const FATAL = (["SIGHUP", "SIGINT", "SIGILL", "SIGABRT", "SIGBUS", "SIGKILL", "SIGSEGV", "SIGTERM"] as const).map(
  (name) => constants.signals[name],
);

export type SandboxUsed =
  | { kind: "bubblewrap"; network: boolean }
  | { kind: "command" }
  | { kind: "none"; why: "off" | "missing" | "broken" | "platform"; detail?: string };

/** By program: its complaint, if it does not work here. */
const probes = new Map<string, Promise<string | undefined>>();

/** Which is used, or why none. */
export async function sandboxIn(sandbox: Sandbox, { env }: Settings): Promise<SandboxUsed> {
  if (sandbox === "off") return { kind: "none", why: "off" };
  if (sandbox !== "auto" && sandbox.command?.length) return { kind: "command" };
  if (process.platform !== "linux") return { kind: "none", why: "platform" };
  const program = findProgram("bwrap", env);
  if (!program) return { kind: "none", why: "missing" };
  if (!probes.has(program)) probes.set(program, probe(program));
  const detail = await probes.get(program);
  if (detail !== undefined) return { kind: "none", why: "broken", detail };
  return { kind: "bubblewrap", network: sandbox !== "auto" && sandbox.network === true };
}

export function inBubblewrap(
  line: CommandLine,
  { mounts, cwd, network }: { mounts: string[]; cwd: string; network: boolean },
  { env }: Settings,
): CommandLine {
  const options = [...ISOLATION, ...(network ? ["--share-net"] : []), ...mounts, "--chdir", cwd];
  const temporary = ["TMPDIR", "TMP", "TEMP"].flatMap((name) => ["--setenv", name, "/tmp"]);
  return inWrapper([findProgram("bwrap", env) ?? "bwrap", ...options, ...temporary, "--"], line);
}

export function inWrapper([program = "", ...args]: string[], line: CommandLine): CommandLine {
  const whole: CommandLine = [program, ...args, ...(typeof line === "string" ? ["/bin/sh", "-c", line] : line)];
  // Through the system's shell, which notes the process group before anything runs.
  return process.platform === "win32" ? whole : `exec ${whole.map(shellWord).join(" ")}`;
}

/** Bubblewrap reports a signal as 128 more than its number, and its own failure as 1. Neither is a test's verdict. */
export function asWithoutBubblewrap(ran: Ran): Ran {
  const signal = (ran.exitCode ?? 0) - 128;
  if (FATAL.includes(signal)) return { ...ran, exitCode: -signal };
  return ran.exitCode === 1 && /^bwrap: .*\n?$/.test(ran.output) ? { ...ran, exitCode: CANNOT_RUN } : ran;
}

function probe(program: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, [...ISOLATION, "/bin/sh", "-c", ":"], { cwd: "/", timeout: PROBE_MS }, (error, _, complaint) =>
      resolve(error ? complaint.trim() || error.message : undefined),
    );
  });
}
