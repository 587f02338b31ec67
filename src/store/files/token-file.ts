import { fsyncSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../support/errors.ts";
import { OWN_NUMBER } from "../../support/paths.ts";
import { type RunsFolder, withFile } from "./folder.ts";

const pathIn = (folder: RunsFolder): string => join(folder.path, ".admin-token");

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
