import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// The package refers to itself by name, which resolves alike from src/, from dist/ and once installed.
const manifest = createRequire(import.meta.url).resolve("stepgate/package.json");

export const VERSION: string = JSON.parse(readFileSync(manifest, "utf8")).version;

export function packagePath(...parts: string[]): string {
  return join(dirname(manifest), ...parts);
}
