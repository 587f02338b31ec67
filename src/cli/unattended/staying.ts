// Keeps a command's dashboard up after its runs have ended, for a person who is reading it.
import { once } from "node:events";
import { isatty } from "node:tty";
import type { SharedDashboard } from "../../http/shared-dashboard.ts";
import { STOP_SIGNALS } from "../lifetime.ts";
import { printNote } from "../terminal.ts";

/** A person has typed this command, and has opened its page. */
export async function hasReader(dashboard: SharedDashboard | undefined): Promise<boolean> {
  return [0, 1, 2].every(isatty) && leadsProcessGroup() && (await dashboard?.hasBeenVisited()) === true;
}

export async function stayForReader(dashboard: SharedDashboard | undefined): Promise<void> {
  const hasLeft = Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));
  printNote(`\nThe dashboard stays up at ${dashboard?.url} until you press Ctrl-C.`);
  await hasLeft;
}

/** Tells a typed command from a script's: both have the terminal, but only the first leads a process group. */
function leadsProcessGroup(): boolean {
  try {
    return process.kill(-process.pid, 0);
  } catch {
    return false;
  }
}
