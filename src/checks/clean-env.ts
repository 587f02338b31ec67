// The environment of a clean check: the user's, without what leads back to their own folders.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, sep } from "node:path";
import { withoutGitLocation } from "../git/git.ts";
import { isInside } from "../support/paths.ts";
import { type CleanPlace, foreignFoldersOf, realPathOf } from "./place.ts";

/** They describe the process that started Stepgate, or let their holder act as it or as the user. */
const DROPPED =
  /^(INIT_CWD|PWD|OLDPWD|NODE_TEST_CONTEXT|CARGO_BUILD_(TARGET|BUILD)_DIR|UV_PROJECT_ENVIRONMENT|WORKFLOWS_((ADMIN_)?TOKEN|DATABASE_URL|NOTIFY_URL)|MEMORY_DB_PASSWORD|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** All that a parent npm sets, but for how to reach the registry. */
const OF_PARENT_NPM = /^npm_(?!config_(registry|(https_|no)?proxy|cafile|cache|userconfig)$)/;
const HOME = /^(HOME|USERPROFILE)$/;

export function cleanEnv(given: NodeJS.ProcessEnv, place: CleanPlace): NodeJS.ProcessEnv {
  // A set-up would install into the active virtualenv. Without one, the tests have nowhere else to get their packages.
  const virtualenv = place.setup.setup && given.VIRTUAL_ENV ? [given.VIRTUAL_ENV] : [];
  const foreign = [...foreignFoldersOf(place), ...virtualenv];
  const isUnderNpm = given.npm_execpath !== undefined;
  const leadsBack = (text: string): boolean =>
    foreign.some((folder) => (isAbsolute(text) ? isAt(folder, text) : text.includes(folder + sep))) ||
    (isUnderNpm && text.endsWith(join(sep, "node_modules", ".bin")));
  const entries = Object.entries(withoutGitLocation(given)).flatMap(([name, value]) => {
    if (value === undefined || DROPPED.test(name) || (isUnderNpm && OF_PARENT_NPM.test(name))) return [];
    const parts = /(PATH|DIRS|LIB)$/i.test(name) ? value.split(delimiter) : [value];
    const kept = parts.filter((part) => HOME.test(name) || !leadsBack(part));
    return kept.length > 0 ? [[name, kept.join(delimiter)]] : [];
  });
  return { ...Object.fromEntries(entries), CI: "true" };
}

export function foldersOnPath(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? env.Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return foldersOnPath(env)
    .map((folder) => join(folder, file))
    .find(existsSync);
}

function isAt(folder: string, path: string): boolean {
  return isInside(folder, path) || (existsSync(path) && isInside(folder, realPathOf(path)));
}
