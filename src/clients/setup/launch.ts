// The command lines that start Stepgate: writing them, and finding them among a user's own words.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Json } from "../../base/json.ts";
import { commandsIn, textsOf } from "../../base/shell-commands.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { Copy, Installation } from "./installation.ts";
import { valueAt } from "./values.ts";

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
const COMMAND = /(?:^|[\\/])stepgate(?:\.cmd|@[\w.^~-]+)?$/;
/** By name, by path, or from a variable such as $NODE_BIN. */
const NODE = /^(?:(?:[^=]*[\\/])?(?:\w+-)?node(?:js)?[-v\d.]*(?:\.exe)?|\$\{?node\w*\}?)$/i;
/** Programs that start Stepgate in place of Node. They are dropped when the line is rewritten to name Node. */
const OTHER_STARTER = /^(?:[^=]*[\\/])?(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|tsx)(?:\.cmd|\.exe)?$/i;
/** The word after it is a whole line for a shell. */
const SHELL_FLAG = /^-[a-z]*c$/;
/** The paths after one of these are another machine's. */
const ELSEWHERE = /(?:^|[\\/])(?:docker|podman|kubectl|ssh|wsl)(?:\.exe)?$/;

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

/** A server's command line, pointed at an installation. Without `options`, it keeps the arguments that it has. */
export function relaunched(words: string[], installation: Installation, options?: string[]): string[] {
  if (runsElsewhere(words)) return words;
  const launch = findLaunch(words, "mcp");
  if (launch) {
    const ours = options ? serverWords(installation, options) : keepingArguments(words.slice(launch.at), installation);
    return [...words.slice(0, launch.start), ...withOptions(ours, launch)];
  }
  const at = shellLineAt(words);
  const line = at > 0 && relaunchedLine(words[at] ?? "", installation);
  if (line) return words.with(at, line);
  return typeof installation === "object" && runsOwnScript(words) ? words : serverWords(installation, options);
}

/** server.js ignores its arguments, so they must not become those of `stepgate mcp`, which would refuse them. */
function keepingArguments([script = "", ...args]: string[], installation: Installation): string[] {
  if (!script.endsWith("server.js")) return serverWords(installation, args.slice(1));
  return [...serverWords(installation), ...(typeof installation === "object" ? args : [])];
}

/** Within a line for a shell, as in `bash -lc "…"`, only the launch is written anew. */
function relaunchedLine(line: string, installation: Installation): string | undefined {
  for (const command of commandsIn(line)) {
    const { words } = command;
    const launch = findLaunch(textsOf(command), "mcp");
    if (!launch) continue;
    const ours = words[launch.at]?.text.endsWith("server.js") ? serverWords(installation) : cliWords(installation);
    const written = withOptions(ours, launch).map(shellWord).join(" ");
    return line.slice(0, words[launch.start]?.start) + written + line.slice(words[launch.at]?.end);
  }
  return undefined;
}

/** The place of a line for a shell, or 0. */
function shellLineAt(words: string[]): number {
  return words.findIndex((word) => SHELL_FLAG.test(word)) + 1;
}

function runsElsewhere([program = ""]: string[]): boolean {
  return ELSEWHERE.test(program);
}

/** The user's own script may set what the server needs, such as its database, so it is kept while it exists. */
function runsOwnScript(words: string[]): boolean {
  const paths = words.filter((word) => isAbsolute(word) && !NODE.test(word));
  const namesStepgate = words.some((word) => SCRIPT.test(word) || COMMAND.test(word));
  return !namesStepgate && paths.length > 0 && paths.every((path) => existsSync(path));
}

/** What a server's entry runs on this machine, with any line for a shell split into words. */
export function localWordsOf(entry: Json | undefined): string[] {
  const words = wordsOf(entry);
  if (runsElsewhere(words)) return [];
  const at = shellLineAt(words);
  return at > 0 ? words.toSpliced(at - 1, 2, ...commandsIn(words[at] ?? "").flatMap(textsOf)) : words;
}

/** The copy on this machine that a server's entry names, if it names one. */
export function copyIn(entry: Json | undefined): Copy | undefined {
  const words = localWordsOf(entry);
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
