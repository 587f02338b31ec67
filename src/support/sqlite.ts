import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Database from "better-sqlite3";
import { messageOf } from "./errors.ts";

/** better-sqlite3 is optional, because it may have to be compiled and step workflows do not need it. */
export async function loadSqlite(): Promise<typeof Database> {
  try {
    const { default: Sqlite } = await import("better-sqlite3");
    // The binary is not loaded until a database is opened.
    new Sqlite(":memory:").close();
    return Sqlite;
  } catch (error) {
    throw new Error(
      `SQLite needs the optional package better-sqlite3, which did not load: ${messageOf(error).split("\n")[0]}\n` +
        `${howToMend()} Where npm finds no prebuilt binary, it needs Python and a C++ compiler.`,
      { cause: error },
    );
  }
}

/** npm 12 skips a package's install script unless it is allowed, even in `npm rebuild`. It does run one that is asked for. */
function howToMend(): string {
  try {
    const folder = dirname(createRequire(import.meta.url).resolve("better-sqlite3/package.json"));
    return `Run "npm run install" in ${folder}, which gets the binary for this Node.`;
  } catch {
    return "Install Stepgate again with optional dependencies.";
  }
}
