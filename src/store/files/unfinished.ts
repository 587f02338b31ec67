// An empty file for each run that has not ended. It spares a hook, or a server that has just started, from reading every
// stored run to find the few that matter. It is only a hint: whoever reads an unfinished run puts its mark back.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { makePrivateFolder, PRIVATE_FILE, type RunsFolder } from "./folder.ts";

export function markUnfinished(folder: RunsFolder, id: string, isUnfinished: boolean): void {
  const mark = folder.unfinished(id);
  if (existsSync(mark) === isUnfinished) return;
  try {
    makePrivateFolder(folder.unfinished(""));
    if (isUnfinished) writeFileSync(mark, "", { mode: PRIVATE_FILE });
    else rmSync(mark);
  } catch {
    // A folder that cannot be written can still be read.
  }
}
