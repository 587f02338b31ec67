// Saves a commit's links before its hooks run. After a kill, their reformatting would otherwise count as the step's.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../base/parse-json.ts";
import { lastNumberOf, type Trail } from "../../engine/code.ts";
import { pathsBetween } from "../../git/entries.ts";
import { ensureScratch, scratchPath } from "../../support/scratch.ts";
import type { Chain } from "../../workspace/chain.ts";
import { chainOf, glance, keep, trailOf } from "../../workspace/files.ts";
import { reformattedBetween } from "../../workspace/links.ts";
import type { Assignment } from "../work/assignment.ts";

const FILE = "before-hooks.json";

export async function noteBeforeHooks({ run, settings }: Assignment, chain: Chain): Promise<void> {
  await keep(run, chain);
  writeFileSync(join(ensureScratch(settings, run.id), FILE), JSON.stringify(trailOf(run, chain)));
}

/** The chain that a killed commit saved, with a link for the hook. Undefined if more than layout has changed. */
export async function chainBeforeKill({ run, settings }: Assignment): Promise<Chain | undefined> {
  const file = join(scratchPath(settings, run.id), FILE);
  const trail = existsSync(file) ? (parseJson(readFileSync(file, "utf8")) as Trail | undefined) : undefined;
  if (trail?.after !== lastNumberOf(run.code)) return undefined;
  const chain = chainOf(run, settings).with(trail.after + 1, trail.links);
  const [{ git, latest }, to] = [chain, await glance(run, settings, chain.latest)];
  const reformatted = await reformattedBetween(git, latest.tree, to.tree);
  if (reformatted.length < (await pathsBetween(git, latest.tree, to.tree)).size) return undefined;
  // If `HEAD` has moved, the next look finds out how.
  const files = { ...to, head: latest.head, base: latest.base };
  return chain.with(trail.after + 1, [{ to: files, author: { kind: "check", reformatted } }]);
}
