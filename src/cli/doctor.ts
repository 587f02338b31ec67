import { diagnose } from "../clients/doctor/doctor.ts";
import type { SetupName } from "../clients/setup/names.ts";
import type { Settings } from "../support/settings.ts";
import { EXIT } from "./main.ts";
import { indent, print, printJson } from "./terminal.ts";

const LEVEL_WIDTH = 9;

export async function doctor(
  { client, json }: { client?: SetupName; json?: boolean },
  settings: Settings,
): Promise<void> {
  const findings = await diagnose(settings, client);
  const healthy = findings.every(({ level }) => level !== "problem");
  if (!healthy) process.exitCode = EXIT.refused;
  if (json) return printJson({ healthy, findings });
  for (const { level, subject, message } of findings)
    print(level.padEnd(LEVEL_WIDTH) + indent(`${subject}: ${message}`, LEVEL_WIDTH).trimStart());
}
