import { readdirSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Jiti } from "jiti";
import { hasCode, messageOf } from "../../support/errors.ts";
import { type Lazy, lazy } from "../../support/lazy.ts";
import { connectInProcess, type SdkServer } from "./in-process.ts";
import type { Source } from "./source.ts";

const MODULE_FILE = /^([^.].*)\.mcp\.(ts|js|mjs)$/;
const SDK = "@modelcontextprotocol/sdk";
/** The packages that are lent to a module which has none of its own, each with a file at its top level. */
const LENT = { [SDK]: `${SDK}/types.js`, zod: "zod" };
/** How long a module that is slow to load keeps the next one waiting. */
const TURN_MS = 2000;

type Exports = { server?: unknown; default?: unknown } | undefined;

/** The `*.mcp.ts` files of one folder. */
export class ModuleFolder {
  readonly #folder: string;
  readonly #jiti: Lazy<Jiti>;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(folder: string, cacheFolder: string) {
    this.#folder = folder;
    this.#jiti = lazy(async () => {
      const parent = join(folder, "gateway.js");
      const { createJiti } = await import("jiti");
      return createJiti(parent, { alias: lentPackages(parent), fsCache: cacheFolder, interopDefault: true });
    });
  }

  /** The files that are there now, as `[name, path]`. */
  list(): [string, string][] {
    try {
      return readdirSync(this.#folder, { withFileTypes: true }).flatMap((entry): [string, string][] => {
        const name = MODULE_FILE.exec(entry.name)?.[1];
        return name && !entry.isDirectory() ? [[name, join(this.#folder, entry.name)]] : [];
      });
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
      throw error;
    }
  }

  /** Loads the SDK, which is most of what a module's first call would wait for, and none of the user's code. */
  async warmUp(): Promise<void> {
    if (this.list().length === 0) return;
    const jiti = await this.#jiti();
    // A broken copy is reported by the module that imports it.
    await Promise.allSettled([jiti.import(`${SDK}/server/mcp.js`), jiti.import("zod")]);
  }

  source(file: string): Source {
    let exports: Exports;
    let failed: { version: string; error: Error } | undefined;
    return {
      isChild: false,
      start: async (listener) => {
        const { mtimeMs, size } = await stat(file);
        const version = `${mtimeMs} ${size}`;
        if (failed?.version === version) throw failed.error;
        try {
          exports ??= await this.#import(file);
          return await connectInProcess(await serverIn(exports?.server ?? exports?.default), listener);
        } catch (error) {
          exports = undefined;
          failed = { version, error: new Error(`${file}: ${messageOf(error)}`) };
          throw failed.error;
        }
      },
    };
  }

  /** Modules take turns, or two that import one helper at the same moment would each get a copy of it. */
  #import(filename: string): Promise<Exports> {
    const loading = this.#turn.then(async () => {
      const [jiti, source] = await Promise.all([this.#jiti(), readFile(filename, "utf8")]);
      // Node would remember a failed import for ever, so even plain JavaScript is compiled here.
      return (await jiti.evalModule(source, { filename, async: true, forceTranspile: true })) as Exports;
    });
    this.#turn = Promise.race([loading.catch(() => {}), sleep(TURN_MS, undefined, { ref: false })]);
    return loading;
  }
}

function lentPackages(parent: string): Record<string, string> {
  const isInstalled = (specifier: string): boolean => {
    try {
      return Boolean(createRequire(parent).resolve(specifier));
    } catch {
      return false;
    }
  };
  const missing = Object.entries(LENT).filter(([, file]) => !isInstalled(file));
  return Object.fromEntries(missing.map(([name, file]) => [name, dirname(fileURLToPath(import.meta.resolve(file)))]));
}

async function serverIn(exported: unknown): Promise<SdkServer> {
  const made: unknown = await (typeof exported === "function" ? exported() : exported);
  const server: unknown = hasMethod(made, "getServer") ? await made.getServer() : made;
  if (hasMethod(server, "connect")) return server as SdkServer;
  throw new Error(
    "It must export `server` or a default: an McpServer or Server, an object with getServer(), or a function that makes one.",
  );
}

function hasMethod<Name extends string>(value: unknown, name: Name): value is Record<Name, () => unknown> {
  return typeof value === "object" && value !== null && typeof Reflect.get(value, name) === "function";
}
