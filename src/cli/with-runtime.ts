import { statSync } from "node:fs";
import type { Refusal } from "../engine/refusal.ts";
import type { Person, Run } from "../engine/run.ts";
import type { Receipt } from "../runtime/receipt.ts";
import type { Runtime, RuntimeOptions, Source } from "../runtime/runtime.ts";
import { personName } from "../support/account.ts";
import { CommandFailed } from "../support/errors.ts";
import { createLog } from "../support/log.ts";
import { printable } from "../support/printable.ts";
import { resolvePath, type Settings } from "../support/settings.ts";

/** Opens the runtime for the length of one command. */
export async function withRuntime(
  settings: Settings,
  use: (runtime: Runtime) => Promise<void>,
  role: RuntimeOptions["role"] = "observer",
): Promise<void> {
  const [{ openRuntime }, { refusalOf }] = await Promise.all([
    import("../runtime/runtime.ts"),
    import("../runtime/receipt.ts"),
  ]);
  const runtime = await openRuntime(settings, createLog(settings), { role });
  try {
    await use(runtime);
  } catch (error) {
    throw error instanceof CommandFailed ? error : new CommandFailed(printable(refusalOf(error).message));
  } finally {
    await runtime.close();
  }
}

export function accepted({ run, refusal }: Receipt): Run {
  if (refusal) throw refused(refusal);
  return run;
}

export function refused({ message, code }: Refusal): CommandFailed {
  return new CommandFailed(`${printable(message)} (${code})`);
}

export function personAtTerminal(settings: Settings): Person {
  return { kind: "person", name: personName(settings), door: "cli" };
}

export function sourceOf(given: string, settings: Settings): Source {
  const isFile = statSync(resolvePath(given, settings), { throwIfNoEntry: false })?.isFile();
  return isFile || /\.(ya?ml|json)$/i.test(given) ? { path: given } : { name: given };
}
