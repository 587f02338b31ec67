import { didYouMean, quote } from "../../base/text.ts";
import type { Log } from "../../support/log.ts";
import { HttpError } from "../exchange.ts";
import type { ModuleFolder } from "./modules.ts";
import { type ChildLimits, SharedServer } from "./shared-server.ts";
import type { Source } from "./source.ts";

export interface Sources {
  builtIn: Map<string, Source>;
  configured: Map<string, Source>;
  modules: ModuleFolder;
}

/** The servers by name. The folder is read at every look-up, so a new file is served at once. */
export class Catalogue {
  readonly #sources: Sources;
  readonly #log: Log;
  readonly #limits: ChildLimits;
  /** By origin, so that a server whose name another takes goes on serving its open sessions. */
  readonly #servers = new Map<string, SharedServer>();

  constructor(sources: Sources, log: Log, limits: ChildLimits) {
    this.#sources = sources;
    this.#log = log;
    this.#limits = limits;
  }

  /** Sorted by name. */
  list(): SharedServer[] {
    const { builtIn, configured, modules } = this.#sources;
    const named = new Map<string, SharedServer>();
    const add = (name: string, origin: string, source: () => Source): void => {
      let server = this.#servers.get(origin);
      if (!server) {
        server = new SharedServer(name, source(), this.#log, this.#limits);
        this.#servers.set(origin, server);
        if (named.has(name)) this.#log.warn(`Two servers are named ${quote(name)}, and ${origin} is the one served.`);
      }
      named.set(name, server);
    };
    for (const [name, source] of builtIn) add(name, `the built-in ${name}`, () => source);
    for (const [name, source] of configured) add(name, `the configured ${name}`, () => source);
    for (const [name, file] of modules.list()) add(name, file, () => modules.source(file));
    return [...named.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  find(name: string): SharedServer {
    const servers = this.list();
    const server = servers.find((each) => each.name === name);
    if (server) return server;
    const names = servers.map((each) => each.name);
    const message = `There is no server ${quote(name)}.${didYouMean(name, names)} Available: ${names.join(", ")}.`;
    throw new HttpError(404, "not_found", message);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.stop()));
  }
}
