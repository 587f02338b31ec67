// `stepgate init`.
import { whyMissing } from "../clients/setup/installation.ts";
import { applyPlan, type Choices, changedLines, planSetup } from "../clients/setup/plan.ts";
import type { Settings } from "../support/settings.ts";
import { isHome, projectOf } from "../workflow/project-folders.ts";
import { addProjectFile, addStarter } from "./starter.ts";
import { indent, print } from "./terminal.ts";

export async function init({ dryRun, ...choices }: Choices & { dryRun?: boolean }, settings: Settings): Promise<void> {
  const plan = planSetup(choices, settings, projectOf(settings.cwd, settings.home));
  const { target, remove, edits } = plan;
  if (!dryRun) await applyPlan(plan);

  for (const { title } of plan.unchanged)
    print(`${title} ${remove ? "has nothing of Stepgate's" : "is set up already"}.`);
  for (const edit of edits) {
    const what = `${edit.holds} ${remove ? "from" : "to"} ${edit.file}`;
    if (dryRun) print(`Would ${remove ? "remove" : "write"} ${what}:\n${indent(changedLines(edit), 2)}`);
    else print(`${remove ? "Removed" : "Wrote"} ${what}`);
  }
  if (remove) return print("Your workflows and runs are left as they are.");

  if (isHome(settings.cwd, settings.home)) print("Run it again in a project, to get a starter workflow there.");
  else {
    await addProjectFile(settings, dryRun);
    // A teammate's `stepgate trust --all`, run at the top, would not find a starter further down.
    await addStarter({ ...settings, cwd: target.project ?? settings.cwd }, dryRun);
  }
  if (edits.length > 0 && !dryRun) {
    const advice = plan.changed.map((client) => client.afterwards(target));
    if (target.project)
      advice.unshift("Commit these files. A teammate then installs Stepgate, and runs `stepgate trust --all`.");
    print(`\n${advice.join("\n")}\n\`stepgate doctor\` checks the set-up.`);
  }
  const missing = target.project && whyMissing(target.project, settings.env);
  if (missing) console.error(`Warning: the clients cannot start the server yet. ${missing}`);
}
