// Programs that stand before the real ones on the command's PATH.
import { statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { shellWord } from "../../support/shell-word.ts";
import { writeScratch } from "./inject.ts";
import type { ReadingRequest } from "./runner.ts";

const WINDOWS = process.platform === "win32";

/** Windows spells it as it likes. */
const pathKeyOf = (env: NodeJS.ProcessEnv): string =>
  (WINDOWS && Object.keys(env).find((key) => key.toUpperCase() === "PATH")) || "PATH";

/** A program that is not installed gets no shim, so that a script which looks for it is not misled. */
export function writeShim(request: ReadingRequest, program: string, scriptFor: (real: string) => string): void {
  const { env, scratch } = request;
  const shims = join(scratch, "bin");
  const key = pathKeyOf(env);
  const folders = (env[key] ?? "").split(delimiter).filter((folder) => folder !== shims);
  const real = folders.map((folder) => join(folder, WINDOWS ? `${program}.exe` : program)).find(isProgram);
  if (!real) return;
  if (WINDOWS) writeScratch(request, `bin/${program}.cmd`, `@${scriptFor(real)}\r\n`);
  else writeScratch(request, `bin/${program}`, `#!/bin/sh\n${scriptFor(real)}\n`);
  env[key] = [shims, ...folders].join(delimiter);
}

/** Adds to a variable. A script may set it anew, as in `NODE_OPTIONS=… jest`, so these programs add to it again. */
export function keepInVariable(
  request: ReadingRequest,
  { variable, value, separator, programs }: { variable: string; value: string; separator: string; programs: string[] },
): void {
  const { env } = request;
  env[variable] = env[variable] ? env[variable] + separator + value : value;
  if (WINDOWS) return;
  const word = shellWord(value);
  const script = (real: string): string => `case "$${variable}" in
  *${word}*) ;;
  *) export ${variable}="\${${variable}:+$${variable}${separator}}"${word} ;;
esac
${handOver(request, real)}`;
  for (const program of programs) writeShim(request, program, script);
}

/** The end of a shim. A version manager may look on PATH and start the shim again, which then takes itself off PATH. */
export function handOver({ scratch }: ReadingRequest, real: string): string {
  const shims = shellWord(join(scratch, "bin") + delimiter);
  return `[ "$STEPGATE_SHIM" = "$$ $0" ] && PATH=\${PATH%%${shims}*}\${PATH#*${shims}}
export STEPGATE_SHIM="$$ $0"
exec ${shellWord(real)} "$@"`;
}

function isProgram(file: string): boolean {
  try {
    const stats = statSync(file);
    return isAbsolute(file) && stats.isFile() && (WINDOWS || (stats.mode & 0o111) !== 0);
  } catch {
    return false;
  }
}
