import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isJsonObject } from "../../base/json.ts";
import { clip, quote } from "../../base/text.ts";
import { blockEnvironment } from "../../runtime/work/command-env.ts";
import { messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import { findProblems, type Schema } from "../../support/schema.ts";
import { resolvePath, SettingError, type Settings } from "../../support/settings.ts";
import { type ChildCommand, startChild } from "./child.ts";
import type { Source } from "./source.ts";

const LOGGED_CHARACTERS = 8000;
const WORD = { type: ["string", "number", "boolean"] };
const STDIO_ENTRY: Schema = {
  type: "object",
  required: ["command"],
  properties: {
    command: { type: "string", minLength: 1 },
    args: { type: "array", items: WORD, default: [] },
    env: { type: "object", additionalProperties: WORD, default: {} },
    cwd: { type: "string", default: "." },
  },
};

type Word = string | number | boolean;
type Entry = { command: string; args: Word[]; env: Record<string, Word>; cwd: string };

/** The stdio servers of a file in the form of `.mcp.json`, by name. */
export async function readConfig(file: string, settings: Settings, log: Log): Promise<Map<string, Source>> {
  const refuse = (reason: string): never => {
    throw new SettingError(`--config ${file}: ${reason}`);
  };
  const document: unknown = await readFile(file)
    .then((bytes) => JSON.parse(new TextDecoder().decode(bytes)))
    .catch((error) => refuse(messageOf(error)));
  if (!isJsonObject(document)) return refuse("it is not a JSON object.");
  const servers = document.mcpServers ?? {};
  if (!isJsonObject(servers)) return refuse('"mcpServers" must be an object.');
  if (!document.mcpServers && Object.keys(document).length > 0)
    log.warn(`${file} has no "mcpServers", so nothing in it is served.`);

  const sources = new Map<string, Source>();
  for (const [name, entry] of Object.entries(servers)) {
    if (isJsonObject(entry) && ("url" in entry || (entry.type ?? "stdio") !== "stdio")) {
      log.warn(`${quote(name)} in ${file} is not a stdio server, so it is left out.`);
      continue;
    }
    const problems = findProblems(STDIO_ENTRY, entry, "The entry");
    if (problems.length > 0) refuse(`in ${quote(name)}: ${problems.map(({ message }) => message).join(" ")}`);
    // Masked before it is cut, which could split a secret.
    const logLine = (line: string): void =>
      log.info(`${name}: ${clip(settings.secrets.maskText(line), LOGGED_CHARACTERS)}`);
    sources.set(name, {
      isChild: true,
      start: async (listener) => startChild(commandOf(entry as Entry, settings), listener, logLine),
    });
  }
  return sources;
}

/** `${NAME}` and `${NAME:-default}` are filled in. No shell sees the result. */
function commandOf({ command, args, env, cwd }: Entry, settings: Settings): ChildCommand {
  const expand = (word: Word): string =>
    String(word).replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const value = settings.env[name] || (fallback ?? settings.env[name]);
      if (value === undefined) throw new Error(`Its configuration needs the variable ${name}, which is not set.`);
      return value;
    });
  const given = Object.entries(env).map(([name, value]) => [name, expand(value)]);
  const folder = resolvePath(expand(cwd), settings);
  // Node would report a missing folder as a missing program.
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`Its cwd, ${folder}, is not a folder.`);
  return {
    command: expand(command),
    args: args.map(expand),
    cwd: folder,
    env: { ...blockEnvironment(settings), ...Object.fromEntries(given) },
  };
}
