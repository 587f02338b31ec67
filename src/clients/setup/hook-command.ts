// One hook's command: whether it is ours, and how it is written for the shell that will run it.
import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { commandsIn, type Word } from "../../base/shell-commands.ts";
import { shellWord } from "../../support/shell-word.ts";
import { PROJECT_FLAG } from "../watched.ts";
import { cliOf, cliWords, findLaunch, forShell, type Launch, withOptions, wordsOf } from "./launch.ts";
import type { Request, WindowsForm } from "./setup.ts";

interface Found {
  words: Word[];
  launch: Launch;
}

export function isOurHook(hook: Json, request: Request): hook is JsonObject {
  return findIn(hook, request) !== undefined;
}

/** Points a hook at the installation. What the user put before and after Stepgate stays. */
export function setCommand(hook: JsonObject, request: Request, windowsForm: WindowsForm): void {
  const { installation } = request;
  const isShared = typeof installation === "string";
  const found = findIn(hook, request);
  const { words = [], launch = { start: 0, at: 0, options: [] } } = found ?? {};
  const last = launch.at + (words[launch.at + 2]?.text === PROJECT_FLAG ? 2 : 1);
  const ours = [
    ...withOptions(cliWords(installation).map(forShell), launch),
    "hook",
    ...(isShared ? [PROJECT_FLAG] : []),
  ];

  const all = words.map((word) => word.text);
  const text = found ? String(hook.command) : "";
  const [before, after] = [text.slice(0, words[launch.start]?.start), text.slice(words[last]?.end)];
  const form = process.platform === "win32" && !isShared ? windowsForm : undefined;
  if (Array.isArray(hook.args) || (form === "no shell" && before + after === "")) {
    const [command = "", ...args] = [...all.slice(0, launch.start), ...ours, ...all.slice(last + 1)];
    Object.assign(hook, { command, args });
  } else if (form === "PowerShell") {
    const quoted = ours.map((word) => `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`);
    hook.command = `${before.replace(/& *$/, "")}& ${quoted.join(" ")}${after}`;
  } else if (!isDeepStrictEqual(all.slice(launch.start, last + 1), ours)) {
    // Double quotes are the ones that every system's shell takes.
    const quote = isShared ? (word: string) => (word.includes("'") ? `"${word}"` : word) : shellWord;
    hook.command = before + ours.map(quote).join(" ") + after;
  }
}

/** Every word that a hook runs, the user's own included. */
export function wordsOfHook(hook: JsonObject): string[] {
  return commandsOf(hook).flatMap((words) => words.map(({ text }) => text));
}

function findIn(hook: Json, { installation, previous }: Request): Found | undefined {
  // PowerShell's doubled quote is read as none.
  const plain = (path: string): string => path.replaceAll("\\", "/").replace(/['\u2018-\u201b]/g, "");
  const scripts = [installation, previous].flatMap((copy) => (typeof copy === "object" ? plain(cliOf(copy)) : []));
  for (const words of isJsonObject(hook) ? commandsOf(hook) : []) {
    const launch = findLaunch(
      words.map(({ text }) => text),
      "hook",
    );
    const named = plain(words[launch?.at ?? -1]?.text ?? "");
    if (launch && (scripts.includes(named) || /(^|\/)stepgate(\.cmd|@[^/]+|\/dist\/cli\.js)?$/.test(named)))
      return { words, launch };
  }
  return undefined;
}

function commandsOf(hook: JsonObject): Word[][] {
  if (Array.isArray(hook.args)) return [wordsOf(hook).map((text) => ({ text, start: 0, end: 0 }))];
  return commandsIn(String(hook.command)).map(({ words }) => words);
}
