// The commands and files of ordinary projects, for the names that no stepgate.yaml gives.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { trackedNamed } from "../git/tracked.ts";
import { type Guessed, guessNames } from "./presets/guess.ts";
import { INSTALLED, type Layout, LISTED_FOLDERS } from "./presets/layout.ts";

/** `folders` are a folder and those above it. */
export function ordinaryNames(folders: string[]): Guessed | undefined {
  const [folder = ""] = folders;
  return guessNames(layoutOf(folders), {
    layoutOf: (name) => layoutOf([join(folder, name)]),
    tracked: (name) => trackedNamed(name, folder),
  });
}

function layoutOf([folder = "", ...above]: string[]): Layout {
  return {
    paths: [
      ...entriesOf(folder),
      ...LISTED_FOLDERS.flatMap((name) => entriesOf(join(folder, name)).map((entry) => `${name}/${entry}`)),
      ...INSTALLED.filter((path) => existsSync(join(folder, path))),
    ],
    above: above.flatMap(entriesOf),
    read: (file) => new TextDecoder().decode(readFileSync(join(folder, file))),
    isWindows: process.platform === "win32",
  };
}

/** Files and folders only, with links followed. */
function entriesOf(folder: string): string[] {
  return (unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const kind = entry.isSymbolicLink() ? unlessUnreadable(() => statSync(join(folder, entry.name))) : entry;
    return kind?.isDirectory() ? `${entry.name}/` : kind?.isFile() ? entry.name : [];
  });
}

function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
