import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../support/settings.ts";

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
