// What one kind of project says of a folder.
import type { Layout } from "./layout.ts";

export const TEST_FOLDERS = ["**/test/**", "**/tests/**"];

type Commands = string | string[] | false | undefined;

export interface Guess {
  /** The folder shows tests of this kind. Without that, its marker may be there only for a tool. */
  isSure: boolean;
  /** Without a `test`, a person is asked for it. */
  commands: { setup?: Commands; test?: Commands; lint?: Commands };
  /** Its `test` names a script that is still to be written. */
  lacksTests?: boolean;
  /** Its `test` leaves out a project of the same kind in a subfolder. */
  skipsNested?: boolean;
  /** An entry with `!` leaves out files that a test run writes. */
  tests: string[];
  sources: string[];
  /** The files that can say which tests are run. */
  settings: string[];
  /** The JUnit XML that `test` writes. */
  results?: string[];
}

/** Gives nothing for a folder of another kind. With `isJoined`, other kinds share the project's commands. */
export type Preset = (layout: Layout, isJoined: boolean) => Guess | undefined;

/** On Windows, bash and cmd.exe agree only on a path with slashes, in quotes. */
export function programAt({ isWindows }: Layout, path: string, windowsPath = path): string {
  return isWindows ? `"${windowsPath}"` : path;
}

/** For a set-up that fetches by building. If a new test does not compile with the old code, `test` must fail, and not `setup`. */
export function evenIfItFails({ isWindows }: Layout, command: string): string {
  return `(${command} || ${isWindows ? "cd ." : "true"})`;
}
