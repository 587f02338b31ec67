import { randomUUID } from "node:crypto";
import { join } from "node:path";

const STREAM_BY_NAME = /\/dev\/std(out|err)\b|\/(dev|proc\/self)\/fd\/[12]\b/;
/** The block's `env` may have replaced PATH. */
export const FIND_TOOLS = "PATH=$PATH:/usr/bin:/bin;";

/**
 * Node gives a command sockets for its output, and Linux cannot open a socket by name, so `> /dev/stderr` would fail.
 * Only a command that names its streams is given pipes, since they cost a few more processes.
 * `shown` is the command with its values in place, if it reads them from variables.
 */
export function withRealPipes(command: string, tmp: () => string, shown = command): string {
  if (process.platform !== "linux" || !STREAM_BY_NAME.test(shown)) return command;
  const stem = join(tmp(), `.${randomUUID()}`).replaceAll("'", `'\\''`);
  const [out, err] = [`'${stem}.out'`, `'${stem}.err'`];
  // In a subshell, so that the command's `wait` ignores them. On its first line, so that errors keep their line numbers.
  const relays = `(${FIND_TOOLS} mkfifo ${out} ${err} && { cat ${out} & cat ${err} >&2 & })`;
  return `${relays} && exec >${out} 2>${err} && (${FIND_TOOLS} rm ${out} ${err}); ${command}`;
}
