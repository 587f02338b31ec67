import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../support/errors.ts";
import { StdioClient } from "../stdio-client.ts";

/** Starts a server as a client would, and counts its tools. */
export async function probeServer(
  command: string,
  args: string[],
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<{ tools?: number; fault?: string }> {
  // A server takes over the interrupted work that it finds, so this one is shown no runs.
  const runsDir = mkdtempSync(join(tmpdir(), "stepgate-doctor-"));
  const apart = { WORKFLOWS_RUNS_DIR: runsDir, WORKFLOWS_DATABASE_URL: "", WORKFLOWS_DASHBOARD: "off" };
  const client = new StdioClient(command, args, { cwd, env: { ...env, ...apart } });
  try {
    await client.connect();
    return { tools: await client.countTools() };
  } catch (error) {
    return { fault: messageOf(error) };
  } finally {
    await client.close();
    rmSync(runsDir, { recursive: true, force: true });
  }
}
