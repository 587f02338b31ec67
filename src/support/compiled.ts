// Loads a bundle with the bytecode that the build made for it, which saves a start from parsing and compiling.
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

/** npm stamps each file as it unpacks it, and the bytecode comes first. */
const UNPACKING_MS = 5000;

/** Bytecode fits only the Node that made it. Any other compiles the source, and so does one with V8 flags set. */
export const bytecodeOf = (bundle: string): string =>
  `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;

/** A bundle is one function of `module`, `require` and `import.meta`. It is all ASCII, so it needs no decoding. */
export function scriptOf(filename: string, cachedData?: Buffer): Script {
  return new Script(readFileSync(filename, "latin1"), { filename, cachedData });
}

/** The exports of a CommonJS bundle that lies beside the module whose `import.meta` is given. */
export function loadBundle(name: string, importMeta: ImportMeta): unknown {
  const bundle = fileURLToPath(new URL(name, importMeta.url));
  const module = { exports: {} };
  scriptOf(bundle, readBytecode(bundle)).runInThisContext()(module, createRequire(bundle), importMeta);
  return module.exports;
}

/** V8 compares only the source's length, so it would run the bytecode of a bundle that has been edited since. */
function readBytecode(bundle: string): Buffer | undefined {
  const made = statSync(bytecodeOf(bundle), { throwIfNoEntry: false });
  return made && made.mtimeMs + UNPACKING_MS >= statSync(bundle).mtimeMs ? readFileSync(bytecodeOf(bundle)) : undefined;
}
