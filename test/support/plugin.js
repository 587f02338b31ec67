import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, writeFiles } from "./scratch.js";
import { dist } from "./server.js";

const checkout = dist("..");

/** The working files as Git would bring them: with no build and no packages. */
export function unbuiltCopy() {
  const copy = join(scratchFolder(), "a clone");
  const listed = execFileSync("git", ["ls-files", "-zco", "--exclude-standard", ":!test"], { cwd: checkout });
  for (const file of String(listed).split("\0"))
    if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(copy, file));
  return copy;
}

/** Each is a link of its own, so that an `npm ci` in the copy could not empty the checkout's folder. */
export function lendPackages(copy) {
  writeFiles(copy, { "node_modules/.package-lock.json": "{}" });
  for (const name of readdirSync(join(checkout, "node_modules")).filter((each) => !each.startsWith(".")))
    symlinkSync(join(checkout, "node_modules", name), join(copy, "node_modules", name), "junction");
}
