// `stepgate trust`.

import { listNames, quote } from "../base/text.ts";
import { resolveRunFolder } from "../runtime/run-folder.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CommandFailed } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { bindToProject } from "../workflow/binding.ts";
import { toTrustAll } from "../workflow/listing.ts";
import { projectTop } from "../workflow/project-folders.ts";
import { needsTrust, recordTrust } from "../workflow/trust.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { printGrant } from "./grant.ts";
import { print } from "./terminal.ts";
import { sourceOf } from "./with-runtime.ts";

export async function trustOne(runtime: Runtime, given: string, folder: string | undefined): Promise<void> {
  const { settings } = runtime;
  const cwd = folder === undefined ? undefined : await resolveRunFolder(folder, settings);
  if (typeof cwd === "object") throw new CommandFailed(cwd.message);
  const workflow = await bindToProject(await runtime.load(sourceOf(given, settings)), settings, cwd);
  if (needsTrust(workflow.plan)) grant([workflow], settings);
  else print(`${quote(workflow.plan.name)} runs no commands, so it needs no trust.`);
}

export async function trustAll({ library, settings }: Runtime): Promise<void> {
  const { ready, left } = await toTrustAll(library, settings);
  if (ready.length > 0) grant(ready, settings);
  else
    print(
      "No workflow in this project's .workflows folders or its policy needs trust. Trust any other by its name, as in: stepgate trust fix-bug",
    );

  if (left.length > 0) throw new CommandFailed(`These were not trusted.\n${left.join("\n")}`);
}

function grant(workflows: Workflow[], settings: Settings): void {
  for (const workflow of workflows) {
    printGrant(workflow);
    print("");
    recordTrust(workflow, settings);
  }
  const [names, project] = [workflows.map(({ plan }) => plan.name), projectTop(settings.cwd, settings.home)];
  print(`Trusted ${listNames(names)} for ${project ?? settings.cwd}. If a command or a gate changes, trust it again.`);
}
