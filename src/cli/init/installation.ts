// The command lines that start Stepgate: writing them, and finding them among a user's own words.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Json } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { packagePath } from "../../support/package.ts";
import { shellWord } from "../../support/shell-word.ts";
import { commandsIn } from "../hook/shell-commands.ts";
import { valueAt } from "./edit.ts";

/** An account names one copy by its paths. A project, which is shared, says only how to find one. */
export type Installation = Copy | "dependency" | "PATH";

export interface Copy {
  node: string;
  dist: string;
}

/** Where Stepgate is started in a command line. What comes before, such as `env A=1`, is the user's. */
export interface Launch {
  start: number;
  /** The place of the script, or of the word `stepgate`. */
  at: number;
  /** For Node itself. */
  options: string[];
}

/** Node finds the package from any folder of the project, in any shell. npx would be too slow for a hook. */
const IMPORT = ["-e", "import('stepgate/cli')"];
const SCRIPT = /(?:^|[\\/])dist[\\/](?:server|cli)\.js$/;
const COMMAND = /(?:^|[\\/])stepgate(?:\.cmd)?$/;
/** By name, by path, or from a variable such as $NODE_BIN. */
const NODE = /^(?:(?:[^=]*[\\/])?(?:\w+-)?node(?:js)?[-v\d.]*(?:\.exe)?|\$\{?node\w*\}?)$/i;
/** What finds or runs Stepgate in Node's place, and so goes when Node is named. */
const OTHER_STARTER = /^(?:[^=]*[\\/])?(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|tsx)(?:\.cmd|\.exe)?$/i;
/** The word after it is a whole line for a shell. */
const SHELL_FLAG = /^-[a-z]*c$/;
/** The paths after one of these are another machine's. */
const ELSEWHERE = /(?:^|[\\/])(?:docker|podman|kubectl|ssh|wsl)(?:\.exe)?$/;
/** Folders that are on PATH for one shell or one npm script, or that the next release of Node replaces. */
const PASSING = /multishell|node_modules|\d+\.\d+\.\d+/;

export function thisCopy(env: NodeJS.ProcessEnv): Copy {
  return { node: lastingPathOf(process.execPath, env), dist: packagePath("dist") };
}

/** Node resolves links in its own path, which under Homebrew gives a folder that the next upgrade removes. */
export function lastingPathOf(node: string, env: NodeJS.ProcessEnv): string {
  if (!existsSync(node)) return node;
  return onPath("node", env).find((file) => realpathSync(file) === realpathSync(node)) ?? node;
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

export function cliWords(installation: Installation): string[] {
  if (installation === "PATH") return ["stepgate"];
  if (installation === "dependency") return ["node", ...IMPORT, "stepgate"];
  return [installation.node, join(installation.dist, "cli.js")];
}

/** `options` are those of `stepgate mcp`. */
export function serverWords(installation: Installation, options: string[] = []): string[] {
  if (typeof installation === "string" || options.length > 0) return [...cliWords(installation), "mcp", ...options];
  return [installation.node, join(installation.dist, "server.js")];
}

/** The whole command line of a server's entry, or of a hook that needs no shell. */
export function wordsOf(entry: Json | undefined): string[] {
  return [valueAt(entry, ["command"]) ?? [], valueAt(entry, ["args"]) ?? []].flat().map(String);
}

export function findLaunch(words: string[], subcommand: string): Launch | undefined {
  const at = words.findIndex((word, place) =>
    word.endsWith("server.js")
      ? SCRIPT.test(word) && !SHELL_FLAG.test(words[place - 1] ?? "")
      : (SCRIPT.test(word) || COMMAND.test(word)) && words[place + 1] === subcommand,
  );
  if (at < 0) return undefined;
  const start = words.slice(0, at).findLastIndex((word) => NODE.test(word) || OTHER_STARTER.test(word));
  if (start < 0) return { start: at, at, options: [] };
  const options = NODE.test(words[start] ?? "") ? words.slice(start + 1, at) : [];
  return { start, at, options: options.filter((word) => !IMPORT.includes(word)) };
}

/** What takes the place of a launch, up to its subcommand. */
export function withOptions([program = "", ...args]: string[], { options }: Launch): string[] {
  return [program, ...(program === "stepgate" ? [] : options), ...args];
}

/** A server's command line, pointed at an installation. Without `options`, it keeps those of `stepgate mcp`. */
export function relaunched(words: string[], installation: Installation, options?: string[]): string[] {
  if (ELSEWHERE.test(words[0] ?? "")) return words;
  const launch = findLaunch(words, "mcp");
  if (launch) {
    const ours = serverWords(installation, options ?? words.slice(launch.at + 2));
    return [...words.slice(0, launch.start), ...withOptions(ours, launch)];
  }
  const at = words.findIndex((word) => SHELL_FLAG.test(word)) + 1;
  const line = at > 0 && relaunchedLine(words[at] ?? "", installation);
  return line ? words.with(at, line) : serverWords(installation, options);
}

/** The same within a line for a shell, as in `bash -lc "…"`. Only the launch is written anew. */
function relaunchedLine(line: string, installation: Installation): string | undefined {
  for (const { words } of commandsIn(line)) {
    const texts = words.map(({ text }) => text);
    const launch = findLaunch(texts, "mcp");
    if (!launch) continue;
    const ours = texts[launch.at]?.endsWith("server.js") ? serverWords(installation) : cliWords(installation);
    const written = withOptions(ours, launch).map(shellWord).join(" ");
    return line.slice(0, words[launch.start]?.start) + written + line.slice(words[launch.at]?.end);
  }
  return undefined;
}

/** The copy that a server's entry names, if it names one. */
export function copyIn(entry: Json | undefined): Copy | undefined {
  const words = wordsOf(entry);
  const { start = 0, at = 0 } = findLaunch(words, "mcp") ?? {};
  const [node = "", script = ""] = [words[start], words[at]];
  return start < at && SCRIPT.test(script) ? { node, dist: dirname(script) } : undefined;
}

/** Every shell that the clients use takes forward slashes, on Windows too. */
export function forShell(path: string): string {
  return process.platform === "win32" ? path.replaceAll("\\", "/") : path;
}

export function cliOf({ dist }: Copy): string {
  return forShell(join(dist, "cli.js"));
}

function isInstalledFor(folder: string): boolean {
  if (existsSync(join(folder, "node_modules", "stepgate"))) return true;
  return dirname(folder) !== folder && isInstalledFor(dirname(folder));
}

function onPath(name: string, env: NodeJS.ProcessEnv): string[] {
  return foldersOf(env).flatMap((folder) => (PASSING.test(folder) ? [] : programIn(folder, name)));
}

function foldersOf(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? env.Path ?? "").split(delimiter).filter(isAbsolute);
}

function programIn(folder: string, name: string): string[] {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  return endings.map((ending) => join(folder, name + ending)).filter(existsSync);
}
