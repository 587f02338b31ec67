// Runs one entry of `verify`.

import { join } from "node:path";
import type { Check } from "../../engine/plan.ts";
import { type Evidence, passed } from "../../engine/run.ts";
import { underStrictShell } from "../../process/strict-shell.ts";
import { TextSearch } from "../../process/text-search.ts";
import { hasFailedItself } from "../../proof/expected-failure.ts";
import type { Assignment } from "../work/assignment.ts";
import { runInFolder } from "./run-check.ts";

export async function runVerify(
  assignment: Assignment,
  { run: command, folder = "", use, expect, contains }: Check,
  { env, timeoutSeconds }: { env: NodeJS.ProcessEnv; timeoutSeconds: number },
): Promise<Omit<Evidence, "step" | "tree">> {
  const { run, settings } = assignment;
  const search = contains === undefined ? undefined : new TextSearch(settings.secrets.restore(contains));
  const ran = await runInFolder(assignment, {
    label: command,
    line: underStrictShell(settings.secrets.restore(command), settings.env),
    cwd: join(run.cwd, folder),
    // Without `CI`, some runners watch for changes and never end.
    env: use ? { ...env, CI: "true" } : env,
    timeoutSeconds,
    onOutput: (chunk, stream) => search?.add(chunk, stream),
  });
  const endedRight = expect ? hasFailedItself(command, ran) : passed(ran);
  const met = endedRight && (search?.found ?? true);
  return { command, ...ran, met, expect, contains };
}
