import { existsSync, mkdirSync, rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "./settings.ts";

/** A run's private folder. It lies beside the runs rather than in the system's temporary folder, to outlast a reboot. */
export function scratchPath({ runsDir }: Settings, id: string): string {
  return join(runsDir, ".scratch", id);
}

export function ensureScratch(settings: Settings, id: string): string {
  const path = scratchPath(settings, id);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function removeScratch(settings: Settings, id: string): void {
  const path = scratchPath(settings, id);
  if (existsSync(path)) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Holds what `put-back` overwrites. Unlike the scratch folder, it stays until the run is deleted. */
export function keptPath({ runsDir }: Settings, id: string): string {
  return join(runsDir, ".kept", id);
}

export async function inTemporaryFolder<Value>(use: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), "stepgate-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
