import { diagnose } from "../clients/doctor/doctor.ts";
import { type Finding, noteOnSandbox, problem } from "../clients/doctor/finding.ts";
import { figuresOf, noteOnTrust, notesOnTests, type TestFigures } from "../clients/doctor/test-checks.ts";
import type { SetupName } from "../clients/setup/names.ts";
import { checkUpOnTests } from "../runtime/proof/checkup.ts";
import { messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { gitHere, withBench } from "./bench.ts";
import { EXIT } from "./main.ts";
import { duration, indent, print, printJson } from "./terminal.ts";

const LEVEL_WIDTH = 9;

interface Options {
  client?: SetupName;
  tests?: boolean;
  fresh?: boolean;
  json?: boolean;
}

export async function doctor({ client, tests, fresh, json }: Options, settings: Settings): Promise<void> {
  const report = tests ? await diagnoseTests(settings, fresh) : { findings: await diagnose(settings, client) };
  const healthy = report.findings.every(({ level }) => level !== "problem");
  if (!healthy) process.exitCode = EXIT.refused;
  if (json) return printJson({ healthy, ...report });
  for (const { level, subject, message } of report.findings)
    print(level.padEnd(LEVEL_WIDTH) + indent(`${subject}: ${message}`, LEVEL_WIDTH).trimStart());
}

async function diagnoseTests(settings: Settings, fresh = false): Promise<{ findings: Finding[]; tests?: TestFigures }> {
  try {
    const git = gitHere(settings);
    const checkup = await withBench(settings, fresh ? "fresh" : undefined, (bench) => checkUpOnTests(git, bench));
    const tests = figuresOf(checkup);
    const findings = [
      ...notesOnTests(checkup, tests, duration(tests.duration_ms)).map((note) => ({ subject: "Tests", ...note })),
      { subject: "Clean checks", ...noteOnSandbox(checkup.sandbox) },
      { subject: "Trust", ...noteOnTrust(checkup) },
    ];
    return { findings, tests };
  } catch (error) {
    return { findings: [{ subject: "Tests", ...problem(settings.secrets.maskText(messageOf(error))) }] };
  }
}
