// How a command and its values reach the program that runs it.

import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fitsVariable } from "../../base/text.ts";
import type { CommandLine } from "../../process/command.ts";
import { shellWord } from "../../support/shell-word.ts";
import { MARK, type Marked, refuse } from "../values.ts";
import { checkInnerPrograms } from "./inner-programs.ts";
import { withReferences } from "./references.ts";
import { splitWords, withoutLineEnds } from "./words.ts";

export interface Invocation {
  command: CommandLine;
  /** To add to the environment. */
  variables: Record<string, string>;
  /** The values that are too large for the environment, by the path of the file that carries each. */
  files: Map<string, string>;
}

const CARRIER = "STEPGATE_VALUE_";
const NAME = "_sg";
/** The block's `env` may have replaced PATH. */
const FIND_TOOLS = "PATH=$PATH:/usr/bin:/bin;";

export function invocationOf(marked: Marked, inShell: boolean, tmp: () => string): Invocation {
  checkInnerPrograms(marked);
  const nothing = { variables: {}, files: new Map() };
  if (!inShell) return { ...nothing, command: splitWords(marked) };
  if (process.platform === "win32") return { ...nothing, command: forCmd(marked) };
  return marked.text.includes(MARK) ? forSh(marked, tmp) : { ...nothing, command: marked.text };
}

/** The shell moves each value to a variable that is not exported, so the programs that it starts inherit none. */
function forSh(marked: Marked, tmp: () => string): Invocation {
  const numbers = new Map<string, number>();
  const script = withReferences(marked, (text) => {
    if (!numbers.has(text)) numbers.set(text, numbers.size + 1);
    return `\${${NAME}${numbers.get(text)}}`;
  });
  const variables: Invocation["variables"] = {};
  const files: Invocation["files"] = new Map();
  // A loop, so that the command does not grow with the number of its values. No value passes through `eval`.
  const move = `eval "${NAME}$${NAME}=\\\${${CARRIER}$${NAME}-}"; unset ${CARRIER}$${NAME}`;
  let start = `${NAME}=0; while [ $((${NAME} += 1)) -le ${numbers.size} ]; do ${move}; done; `;
  for (const [text, number] of numbers) {
    if (fitsVariable(text)) variables[CARRIER + number] = text;
    else {
      const [name, path] = [NAME + number, join(tmp(), `.${randomUUID()}`)];
      // `$(…)` strips trailing line ends, so a full stop is added here and removed by the shell.
      files.set(path, `${text}.`);
      start += `${name}=$(${FIND_TOOLS} cat ${shellWord(path)} && rm ${shellWord(path)}) || exit; ${name}=\${${name}%.}; `;
    }
  }
  // All on the first line, so that errors keep their line numbers.
  return { command: start + script, variables, files };
}

/** cmd.exe parses the content of its variables. So a value is pasted in, and refused if it has a special character. */
export function forCmd(marked: Marked): string {
  return marked.fill(marked.text, (part, at) => {
    const isQuoted = /^(?:[^"^]|\^.|"[^"]*")*"[^"]*$/s.test(marked.text.slice(0, at));
    const text = at === marked.text.length - 1 ? withoutLineEnds(part.text) : part.text;
    if (!(isQuoted ? /["%!\r\n]/ : /["%!\r\n^&|<>()]/).test(text)) return text;
    return refuse(
      part,
      "holds a character that cmd.exe would act on. Set shell: false, or have the program read it from env.",
    );
  });
}

export async function withFiles<Result>(files: Invocation["files"], use: () => Promise<Result>): Promise<Result> {
  try {
    for (const [path, text] of files) await writeFile(path, text, { mode: 0o600 });
    return await use();
  } finally {
    for (const path of files.keys()) await rm(path, { force: true });
  }
}
