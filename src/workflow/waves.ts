import { didYouMean, listNames, quote } from "../base/text.ts";
import type { Problem } from "../support/schema.ts";
import type { BlockDocument } from "./blocks-schema.ts";

const MOST_HINTS = 50;

export function needsOf({ depends_on }: BlockDocument): { step: string; required: boolean }[] {
  return depends_on.map((need) =>
    typeof need === "string" ? { step: need, required: true } : { step: need.block, required: need.required },
  );
}

/** Puts each block one wave after its latest dependency. */
export function assignWaves(blocks: BlockDocument[]): { waves: Map<string, number>; problems: Problem[] } {
  const problems: Problem[] = [];
  const dependents = new Map(blocks.map(({ id }): [string, string[]] => [id, []]));
  const unmet = new Map<string, number>();
  for (const [at, block] of blocks.entries()) {
    if (unmet.has(block.id))
      problems.push({
        path: ["blocks", at, "id"],
        message: `Duplicate block id ${quote(block.id)}: each block needs its own.`,
      });
    const needed = new Set<string>();
    for (const [index, { step }] of needsOf(block).entries()) {
      const complain = (message: string): number =>
        problems.push({ path: ["blocks", at, "depends_on", index], message });
      if (needed.has(step)) complain(`${quote(block.id)} depends on ${quote(step)} twice.`);
      else if (dependents.get(step)?.push(block.id)) needed.add(step);
      else
        complain(
          `${quote(block.id)} depends on ${quote(step)}, which is no block.${problems.length < MOST_HINTS ? didYouMean(step, dependents.keys()) : ""}`,
        );
    }
    unmet.set(block.id, needed.size);
  }

  // A Map is iterated in order of insertion, even while it grows, so it serves as the queue too.
  const waves = new Map([...unmet].flatMap(([id, count]): [string, number][] => (count === 0 ? [[id, 0]] : [])));
  for (const [id, wave] of waves) {
    for (const dependent of dependents.get(id) ?? []) {
      const left = (unmet.get(dependent) ?? 0) - 1;
      unmet.set(dependent, left);
      if (left === 0) waves.set(dependent, wave + 1);
    }
  }

  const stuck = blocks.findIndex(({ id }) => !waves.has(id));
  if (stuck >= 0 && problems.length === 0) {
    const ids = blocks.flatMap(({ id }) => (waves.has(id) ? [] : id));
    problems.push({
      path: ["blocks", stuck, "depends_on"],
      message: `A dependency cycle keeps ${listNames(ids)} from ever starting.`,
    });
  }
  return { waves, problems };
}
