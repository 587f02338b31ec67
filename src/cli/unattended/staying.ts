// A command may be the only server of the page on which a person means to read its runs.
import { once } from "node:events";
import { isatty } from "node:tty";
import type { SharedDashboard } from "../../http/shared-dashboard.ts";
import { printNote } from "../terminal.ts";

/** A person has typed this command, and has opened its page. */
export async function hasReader(dashboard: SharedDashboard | undefined): Promise<boolean> {
  return [0, 1, 2].every(isatty) && leadsProcessGroup() && (await dashboard?.hasBeenVisited()) === true;
}

export async function stayForReader(dashboard: SharedDashboard | undefined): Promise<void> {
  const hasLeft = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
  printNote(`\nThe dashboard stays up at ${dashboard?.url} until you press Ctrl-C.`);
  await hasLeft;
}

/** A shell gives what is typed a group of its own. A script's commands have the terminal too, but share the script's. */
function leadsProcessGroup(): boolean {
  try {
    return process.kill(-process.pid, 0);
  } catch {
    return false;
  }
}
