import { fsyncSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../support/errors.ts";
import { OWN_NUMBER } from "../../support/paths.ts";
import { makePrivateFolder, type RunsFolder, statIfPresent, withFile } from "./folder.ts";

const pathIn = (folder: RunsFolder): string => join(folder.path, ".admin-token");
const signOutsIn = (folder: RunsFolder): string => join(folder.path, ".signed-out");

export function readTokenFile(folder: RunsFolder): string | undefined {
  try {
    return readFileSync(pathIn(folder), "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

export function writeTokenFile(folder: RunsFolder, text: string | undefined): void {
  const path = pathIn(folder);
  const temporary = `${path}.${OWN_NUMBER}.tmp`;
  folder.ensure();
  if (text === undefined) {
    rmSync(path, { force: true });
  } else {
    withFile(temporary, "w", (fd) => {
      writeFileSync(fd, text);
      fsyncSync(fd);
    });
    renameSync(temporary, path);
  }
  folder.flush();
}

/** An empty file for each, so that two at once cannot lose one. */
export function noteSignOut(folder: RunsFolder, expiry: number): void {
  const path = signOutsIn(folder);
  makePrivateFolder(path);
  withFile(join(path, String(expiry)), "w", fsyncSync);
  for (const name of readdirSync(path)) if (Number(name) < Date.now()) rmSync(join(path, name), { force: true });
}

export function hasSignOut(folder: RunsFolder, expiry: number): boolean {
  return statIfPresent(join(signOutsIn(folder), String(expiry))) !== undefined;
}
