// A run whose tests could not run takes the project's settings afresh when a person has it try again.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../../base/text.ts";
import type { RetryNow } from "../../engine/commands.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import { activeWork, type Run } from "../../engine/run.ts";
import { relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { shellWord } from "../../support/shell-word.ts";
import { findProjectFile } from "../../workflow/project-file.ts";
import { suiteOf } from "../../workflow/suite.ts";
import { isSuiteTrusted } from "../../workflow/trust.ts";
import { maskSuite } from "../masking.ts";
import { placeOf } from "./labs.ts";
import { folderFromTop } from "./own-evidence.ts";

export async function withMendedSuite(run: Run, command: RetryNow, settings: Settings): Promise<RetryNow | Refusal> {
  if (!run.plan.suite || !activeWork(run).some(({ obstacle }) => obstacle?.cause === "cannot_test")) return command;
  const { checkout } = placeOf(run);
  const cwd = join(checkout, folderFromTop(run));
  if (!existsSync(cwd)) return command;
  const there = { ...settings, cwd };
  const now = await suiteOf(run.plan, cwd, there);
  const suite = maskSuite(now, settings.secrets);
  if (JSON.stringify(suite) === JSON.stringify(run.plan.suite)) return command;
  const file = findProjectFile(there);
  // An agent that works in the user's checkout could have made that change.
  if (run.unattended || isSuiteTrusted(now, there))
    return { ...command, mended: { suite, file: file && relativeWithSlashes(checkout, file) } };
  const how = `Run \`stepgate trust ${shellWord(run.plan.name)}\` in ${cwd}, and then retry.`;
  const message = `The project's settings for the tests of ${quote(run.plan.name)} have changed, and nobody has trusted them. ${how}`;
  return refuse("untrusted_commands", message);
}
