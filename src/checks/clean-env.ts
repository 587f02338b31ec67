// The environment of a clean check: the user's, without what leads back to their own folders.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, sep } from "node:path";
import { withoutGitLocation } from "../git/git.ts";
import { isInside } from "../support/paths.ts";
import { type CleanPlace, foreignFoldersOf, realPathOf } from "./place.ts";

/** These describe the process that started Stepgate, or are credentials of Stepgate's or the agent's. */
const DROPPED =
  /^(INIT_CWD|PWD|OLDPWD|NODE_TEST_CONTEXT|CARGO_BUILD_(TARGET|BUILD)_DIR|UV_PROJECT_ENVIRONMENT|WORKFLOWS_((ADMIN_)?TOKEN|DATABASE_URL|NOTIFY_URL)|MEMORY_DB_PASSWORD|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** All that a parent npm sets, but for how to reach the registry. */
const OF_PARENT_NPM = /^npm_(?!config_(registry|(https_|no)?proxy|cafile|cache|userconfig)$)/;
const HOME = /^(HOME|USERPROFILE)$/;

export function cleanEnv(given: NodeJS.ProcessEnv, place: CleanPlace): NodeJS.ProcessEnv {
  const foreign = foreignFoldersOf(place);
  const isUnderNpm = given.npm_execpath !== undefined;
  const leadsBack = (text: string): boolean =>
    foreign.some((folder) => (isAbsolute(text) ? isAt(folder, text) : text.includes(folder + sep))) ||
    (isUnderNpm && text.endsWith(join(sep, "node_modules", ".bin")));
  const entries = Object.entries(withoutGitLocation(place.setup.setup ? withoutVirtualenv(given) : given)).flatMap(
    ([name, value]) => {
      if (value === undefined || DROPPED.test(name) || (isUnderNpm && OF_PARENT_NPM.test(name))) return [];
      const kept = partsOf(name, value).filter((part) => HOME.test(name) || !leadsBack(part));
      return kept.length > 0 ? [[name, kept.join(delimiter)]] : [];
    },
  );
  // Poetry's own place for a virtualenv is not writable in the sandbox, and would outlast the checkout.
  return { ...Object.fromEntries(entries), CI: "true", POETRY_VIRTUALENVS_IN_PROJECT: "true" };
}

/** A set-up would install into the active virtualenv. A project without a set-up keeps it, since its packages are there. */
export function withoutVirtualenv(given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { VIRTUAL_ENV: active, CONDA_PREFIX, UV_PROJECT_ENVIRONMENT, ...env } = given;
  // Otherwise pip would install into the next Python on the path, or into the conda environment that stays there.
  if (active || CONDA_PREFIX) env.PIP_REQUIRE_VIRTUALENV = "1";
  const leadsThere = (text: string): boolean => Boolean(active) && isAbsolute(text) && isAt(active as string, text);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = ""]) => {
      const kept = partsOf(name, value).filter((part) => !leadsThere(part));
      return kept.length > 0 ? [[name, kept.join(delimiter)]] : [];
    }),
  );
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

function partsOf(name: string, value: string): string[] {
  return /(PATH|DIRS|LIB)$/i.test(name) ? value.split(delimiter) : [value];
}

function isAt(folder: string, path: string): boolean {
  return isInside(folder, path) || (existsSync(path) && isInside(folder, realPathOf(path)));
}
