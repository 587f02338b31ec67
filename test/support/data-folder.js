import { execFileSync } from "node:child_process";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually.js";

/**
 * Makes a database server's empty data folder at `path`. `initialise` takes seconds, so within one `npm test` only
 * the first process to ask calls it, and the rest copy what it made.
 */
export async function makeDataFolder(kind, path, initialise) {
  if (!process.env.TEST_DATA_TEMPLATES) return initialise();
  const template = join(process.env.TEST_DATA_TEMPLATES, kind);
  if (isFirstToCreate(`${template}.claimed`)) {
    initialise();
    copy(path, `${template}.partial`);
    renameSync(`${template}.partial`, template);
  } else {
    await eventually(() => existsSync(template));
    copy(template, path);
  }
}

// Unlike Node's own copy, this keeps the owner.
const copy = (from, to) => execFileSync("cp", ["-Rp", from, to]);

function isFirstToCreate(file) {
  try {
    writeFileSync(file, "", { flag: "wx" });
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  }
}
