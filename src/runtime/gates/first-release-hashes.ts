// A step that the first release started holds hashes of its own kind, and must be compared with them in the same way.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { glob } from "tinyglobby";

type Hashes = Record<string, string>;

const AT_ONCE = 32;
const MADE_BY_TOOLS = [".git", "node_modules", "__pycache__", ".pytest_cache", ".DS_Store"];

async function hashFiles(cwd: string, globs: string[]): Promise<Hashes> {
  const ignore = MADE_BY_TOOLS.filter((name) => !globs.some((pattern) => pattern.split("/").includes(name))).map(
    (name) => `**/${name}/**`,
  );
  const files = (await glob(globs, { cwd, dot: true, ignore })).sort();
  const hashes: [string, string][] = [];
  for (let start = 0; start < files.length; start += AT_ONCE) {
    const batch = files.slice(start, start + AT_ONCE);
    hashes.push(
      ...(await Promise.all(
        batch.map(async (file): Promise<[string, string]> => [file, await hashFile(resolve(cwd, file))]),
      )),
    );
  }
  return Object.fromEntries(hashes);
}

export async function changedSinceHashed(cwd: string, globs: string[], then: Hashes): Promise<string[]> {
  const now = await hashFiles(cwd, globs);
  const how = (file: string): string =>
    !Object.hasOwn(then, file) ? "added" : Object.hasOwn(now, file) ? "changed" : "removed";
  return Object.keys({ ...then, ...now }).flatMap((file) => (then[file] === now[file] ? [] : `${file} (${how(file)})`));
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    // A link may lead to a pipe or a device, which has no end to read to.
    if (!(await stat(path)).isFile()) return "special";
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hash.digest("base64url").slice(0, 22);
  } catch {
    return "unreadable";
  }
}
