import { readdir } from "node:fs/promises";
import type { Pattern } from "../engine/code.ts";
import { statOf } from "../git/disk.ts";
import { nameOf, onDisk } from "../git/names.ts";
import { matcherOf, mayMatchIn, toolFoldersLeftOut } from "./patterns.ts";

/** The files and links on disk that the patterns in `where` cover, less all exclusions. No link is followed. */
export async function findFiles(top: string, patterns: Pattern[], where = patterns): Promise<string[]> {
  const leftOut = new Set(toolFoldersLeftOut(patterns));
  const found = new Set<string>();
  const visit = async (folder: string, mayEnter: (name: string) => boolean): Promise<void> => {
    const entries = await readdir(onDisk(top, folder), { encoding: "buffer", withFileTypes: true }).catch(() => []);
    for (const entry of entries) {
      const name = nameOf(entry.name);
      const path = folder ? `${folder}/${name}` : name;
      if (!entry.isDirectory()) found.add(path);
      else if (mayEnter(name) && !leftOut.has(name)) await visit(path, () => true);
    }
  };
  for (const pattern of where.filter(({ excludes }) => !excludes)) {
    const stats = statOf(top, pattern.base);
    if (stats?.isDirectory()) await visit(pattern.base, mayMatchIn(pattern));
    else if (stats) found.add(pattern.base);
  }
  const isWanted = matcherOf([...where, ...patterns.filter(({ excludes }) => excludes)]);
  return [...found].filter(isWanted).sort();
}
