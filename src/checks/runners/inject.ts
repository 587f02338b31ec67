// Writes the kit, the preload and the runners' modules into the scratch folder.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Injected, type KitSettings, makeKit, OUTERMOST } from "./kit.ts";
import type { ReadingRequest, Runner } from "./runner.ts";

/** tsx wraps each named function in a call of this. */
const PRELUDE = "const __name = (value) => value;\n";

export function writeScratch({ scratch }: ReadingRequest, file: string, text: string): string {
  const path = join(scratch, file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** A module that exports what `code` returns, given the kit. */
export function writeModule(request: ReadingRequest, file: string, code: Injected | string): string {
  const start = file.endsWith(".mjs")
    ? "const require = (await import(`node:module`)).createRequire(import.meta.url);\nexport default"
    : "module.exports =";
  return writeScratch(request, file, `${PRELUDE}${start} (${code})(require("./kit.cjs"));\n`);
}

/** Gives the option that makes Node load the preload. */
export function inject(request: ReadingRequest, runners: Runner[]): string {
  const { top, scratch, only, picked } = request;
  const settings: KitSettings = {
    scratch,
    variable: OUTERMOST,
    only: only?.map((file) => join(top, file)),
    picked: picked?.map(({ file, name }) => ({ file: join(top, file), name })),
  };
  mkdirSync(join(scratch, "journals"));
  writeScratch(request, "kit.cjs", `${PRELUDE}module.exports = (${makeKit})(require, ${JSON.stringify(settings)});\n`);
  for (const [file, code] of runners.flatMap(({ modules = {} }) => Object.entries(modules))) {
    writeModule(request, file, code);
  }
  // Deno loads it too, and may have no leave to read a variable.
  const preload = `${PRELUDE}
if (!globalThis.Deno && process.env.${OUTERMOST} === ${JSON.stringify(scratch)} && require("node:worker_threads").isMainThread) {
  require("./kit.cjs").watchExit();
  for (const preload of [${runners.flatMap(({ preload }) => preload ?? [])}]) preload(require("./kit.cjs"));
}
`;
  return `--require "${writeScratch(request, "preload.cjs", preload).replace(/["\\]/g, "\\$&")}"`;
}
