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
        "Install Stepgate again with optional dependencies and install scripts allowed, or run " +
        '"npm rebuild better-sqlite3" in its folder if the version of Node has changed. ' +
        "Where npm finds no prebuilt binary, it needs Python and a C++ compiler.",
      { cause: error },
    );
  }
}
