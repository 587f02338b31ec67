// What a request grants, on this disk.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { hasCode } from "../../support/errors.ts";
import type { AgentRequest } from "../start/request.ts";
import type { Grant } from "./permission.ts";

export function grantOf({ cwd, isReadOnly, commands, profile, servers }: AgentRequest): Grant {
  return {
    folder: realPlaceOf(cwd) ?? cwd,
    isReadOnly,
    commands,
    allowedTools: profile.allowedTools ?? [],
    servers: servers.map(({ name }) => name),
    locate: (from, path) => realPlaceOf(pathFrom(from, path)),
    isAbsent(from, path) {
      const place = realPlaceOf(pathFrom(from, path));
      // Git Bash has paths of its own, such as /c/Users.
      return place !== undefined && !existsSync(place) && !(process.platform === "win32" && path.startsWith("/"));
    },
  };
}

/** `join` would cancel `link/..` without following the link. */
function pathFrom(folder: string, path: string): string {
  return isAbsolute(path) ? path : folder + sep + path;
}

/** A file that does not exist yet is placed by its folder. Undefined for a dangling link, whose target could be anywhere. */
function realPlaceOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG") || dirname(path) === path) return undefined;
    if (hasCode(error, "ENOENT") && lstatSync(path, { throwIfNoEntry: false })) return undefined;
    const [folder, name] = [realPlaceOf(dirname(path)), basename(path)];
    // After a missing folder, `..` could lead back to a link.
    return folder && name !== ".." ? join(folder, name) : undefined;
  }
}
