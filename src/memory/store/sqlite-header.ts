import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { CURRENT, type Edition } from "./edition.ts";

/** "STPG" */
export const APPLICATION_ID = 0x53545047;
const VERSIONS_PER_EPOCH = 1000;
export const USER_VERSION = CURRENT.epoch * VERSIONS_PER_EPOCH + CURRENT.version;

// https://sqlite.org/fileformat.html#the_database_header
const HEADER = { length: 100, userVersion: 60, applicationId: 68 };

export function editionOf(userVersion: number): Edition {
  return { epoch: Math.floor(userVersion / VERSIONS_PER_EPOCH), version: userVersion % VERSIONS_PER_EPOCH };
}

/** Whether the file is missing or says in its header that it is current. This does not load the driver. */
export function looksUsable(file: string): boolean {
  if (!existsSync(file)) return true;
  // With a log, the header may be stale. This process may also have the file open, and closing a second descriptor
  // would drop all its POSIX locks on it.
  if (existsSync(`${file}-wal`)) return false;
  const header = Buffer.alloc(HEADER.length);
  try {
    const descriptor = openSync(file, "r+");
    try {
      readSync(descriptor, header);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return false;
  }
  return (
    header.readInt32BE(HEADER.applicationId) === APPLICATION_ID &&
    header.readInt32BE(HEADER.userVersion) === USER_VERSION
  );
}
