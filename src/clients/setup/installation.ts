// Which Stepgate and which Node a set-up names, and whether they are there.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { parseJson } from "../../base/parse-json.ts";
import { packagePath } from "../../support/package.ts";
import { valueAt } from "./values.ts";

/** An account names one copy by its paths. A project, which is shared, says only how to find one. */
export type Installation = Copy | "dependency" | "PATH";

export interface Copy {
  node: string;
  dist: string;
}

/** Folders that are on PATH for one shell or one npm script, or that the next release of Node replaces. */
const PASSING = /multishell|node_modules|\d+\.\d+\.\d+/;

export function thisCopy(env: NodeJS.ProcessEnv): Copy {
  return { node: lastingPathOf(process.execPath, env), dist: packagePath("dist") };
}

/** Node resolves links in its own path, which under Homebrew gives a folder that the next upgrade removes. */
export function lastingPathOf(node: string, env: NodeJS.ProcessEnv): string {
  if (!existsSync(node)) return node;
  const lasting = foldersOf(env).flatMap((folder) => (PASSING.test(folder) ? [] : programIn(folder, "node")));
  return lasting.find((file) => realpathSync(file) === realpathSync(node)) ?? node;
}

export function installationFor(project: string): Installation {
  const file = join(project, "package.json");
  const manifest = existsSync(file) ? parseJson(new TextDecoder().decode(readFileSync(file))) : undefined;
  const lists = ["devDependencies", "dependencies"];
  return lists.some((list) => valueAt(manifest, [list, "stepgate"]) !== undefined) ? "dependency" : "PATH";
}

/** Why a project's settings cannot start Stepgate on this machine yet. */
export function whyMissing(project: string, env: NodeJS.ProcessEnv): string | undefined {
  if (installationFor(project) === "dependency") {
    return isInstalledFor(project)
      ? undefined
      : "Stepgate is a dependency of this project, and is not installed yet. Install the project's packages.";
  }
  if (foldersOf(env).some((folder) => !/node_modules/.test(folder) && programIn(folder, "stepgate").length > 0))
    return undefined;
  return "Stepgate is neither a dependency of this project nor on PATH. Put `stepgate` on PATH, or add it as a dev dependency and run `stepgate init --project` again.";
}

function isInstalledFor(folder: string): boolean {
  if (existsSync(join(folder, "node_modules", "stepgate"))) return true;
  return dirname(folder) !== folder && isInstalledFor(dirname(folder));
}

function foldersOf(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? env.Path ?? "").split(delimiter).filter(isAbsolute);
}

function programIn(folder: string, name: string): string[] {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  return endings.map((ending) => join(folder, name + ending)).filter(existsSync);
}
