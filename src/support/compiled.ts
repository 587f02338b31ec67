// Loads a bundle with the bytecode that the build made for it, which saves a start from parsing and compiling.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

/** Bytecode fits only the Node that made it. Any other compiles the source, and so does one with V8 flags set. */
export const bytecodeOf = (bundle: string): string => `${bundle}.${process.version}-${process.arch}.bytecode`;

/** A bundle is one function of `module`, `require` and `import.meta`. It is all ASCII, so it needs no decoding. */
export function scriptOf(filename: string, cachedData?: Buffer): Script {
  return new Script(readFileSync(filename, "latin1"), { filename, cachedData });
}

/** The exports of a CommonJS bundle that lies beside the module whose `import.meta` is given. */
export function loadBundle(name: string, importMeta: ImportMeta): unknown {
  const bundle = fileURLToPath(new URL(name, importMeta.url));
  const module = { exports: {} };
  scriptOf(bundle, readIfThere(bytecodeOf(bundle))).runInThisContext()(module, createRequire(bundle), importMeta);
  return module.exports;
}

function readIfThere(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}
