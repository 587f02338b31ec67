import { createHash } from "node:crypto";

/** The seed fixes every choice. It cannot fix how the system schedules the processes. */
export function randomFrom(seed) {
  let drawn = 0;
  const below = (limit) => createHash("sha256").update(`${seed}/${drawn++}`).digest().readUInt32BE() % limit;
  return { below, pick: (list) => list[below(list.length)], chance: (percent) => below(100) < percent };
}
