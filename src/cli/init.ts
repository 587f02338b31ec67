// `stepgate init`.
import { whyMissing } from "../clients/setup/installation.ts";
import { applyPlan, type Choices, changedLines, planSetup } from "../clients/setup/plan.ts";
import type { Settings } from "../support/settings.ts";
import { isHome, projectOf } from "../workflow/project-folders.ts";
import { type GuardChoices, planGuards } from "./init-guards.ts";
import { addProjectFile, addStarter } from "./starter.ts";
import { indent, print } from "./terminal.ts";

type Options = Choices & GuardChoices & { dryRun?: boolean };

export async function init({ dryRun, ...choices }: Options, settings: Settings): Promise<void> {
  const all = planSetup(choices, settings, projectOf(settings.cwd, settings.home));
  const guards = choices.gitHook || choices.ci ? await planGuards(choices, settings) : undefined;
  // Removing the hook or the job leaves the clients' settings, unless a client is named too.
  const plan = guards && choices.remove && !choices.client ? { ...all, edits: [], unchanged: [] } : all;
  const { target, remove, edits } = plan;
  if (!dryRun) {
    await applyPlan(plan);
    await guards?.apply();
  }

  if (guards?.move) print(`${dryRun ? "Would move" : "Moved"} ${guards.move.from} to ${guards.move.to}`);
  for (const title of [...plan.unchanged.map(({ title }) => title), ...(guards?.unchanged ?? [])])
    print(`${title} ${remove ? "has nothing of Stepgate's" : "is set up already"}.`);
  for (const edit of [...edits, ...(guards?.edits ?? [])]) {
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
    print(
      `\n${advice.join("\n")}\n\`stepgate doctor\` checks the set-up, and \`stepgate doctor --tests\` tries your tests as the gates will.`,
    );
  }
  if (choices.gitHook && guards?.edits.length && !dryRun)
    print("No run made this set-up, so push its commit with `git push --no-verify`.");
  const missing = target.project && whyMissing(target.project, settings.env);
  if (missing) console.error(`Warning: the clients cannot start the server yet. ${missing}`);
  if (guards?.warning) console.error(`Warning: ${guards.warning}`);
}
