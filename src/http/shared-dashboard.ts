import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import type { Server } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Runtime } from "../runtime/runtime.ts";
import { hasCode, messageOf } from "../support/errors.ts";
import { OWN_NUMBER } from "../support/paths.ts";
import { type LazyDashboard, lazyDashboard } from "./lazy-dashboard.ts";
import { answerPeers, askHolder, fingerprint, type Holder } from "./peers.ts";
import { createHttpServer, listen, stopServer, urlOf } from "./server.ts";
import { requireAdmin } from "./sign-in.ts";

const PORTS_TRIED = 50;
const LAST_PORT = 65_535;
/** How long a port's holder has to say who it is, and how much longer if the port file says that it is one of ours. */
const STRANGER_MS = 200;
const BUSY_PEER_MS = 3000;
/** A process that is dying can hold its port for a moment after it has dropped its connections. */
const VACANT_TRIES = 5;
const VACANT_PAUSE_MS = 25;
/** The longest that a caller waits for a link, however many ports are silent. The search goes on behind it. */
const PATIENCE_MS = 2000;

/** Serves the dashboard, or shares the one that already serves these runs. A fault is only logged, and fails no run. */
export async function shareDashboard(runtime: Runtime): Promise<SharedDashboard> {
  const dashboard = new SharedDashboard(runtime);
  runtime.linkTo(dashboard);
  await new Promise<void>((proceed) => {
    setTimeout(proceed, PATIENCE_MS).unref();
    dashboard.onLikelyUrl = proceed;
    dashboard
      .open()
      .catch((error) => runtime.log.warn(`No dashboard: ${messageOf(error)}`))
      .finally(proceed);
  });
  return dashboard;
}

export class SharedDashboard {
  /** Without a final slash. Undefined while no port is had. */
  url: string | undefined;
  /** Called when `url` has been taken from the port file, before the port's holder has confirmed it. */
  onLikelyUrl: (() => void) | undefined;
  readonly #runtime: Runtime;
  readonly #routes: LazyDashboard;
  readonly #portFile: string;
  #runs = "";
  #own: { server: Server; port: number } | undefined;
  #asking: AbortController | undefined;
  #closed = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#routes = lazyDashboard(async () => runtime);
    this.#portFile = join(runtime.settings.runsDir, ".web-port");
  }

  async open(): Promise<void> {
    const { settings } = this.#runtime;
    // If the folder cannot be made, the page is where a person learns of it.
    await mkdir(dirname(this.#portFile), { recursive: true, mode: 0o700 }).catch(() => {});
    this.#runs = await fingerprint(settings);
    await this.#search(settings.http.port);
  }

  /** Somebody has opened the page that this very process serves. */
  hasBeenVisited(): Promise<boolean> {
    return this.#routes.hasBeenVisited();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#asking?.abort();
    if (!this.#own) return;
    // The file goes before the port does, since whoever takes the port over writes it anew.
    if (await this.#isNoted(this.#own.port)) await rm(this.#portFile).catch(() => {});
    await this.#routes.takeLeave();
    stopServer(this.#own.server);
    await this.#routes.close();
  }

  async #search(first: number): Promise<void> {
    const last = Math.min(first + PORTS_TRIED - 1, LAST_PORT);
    for (let port = first; port <= last; port++) if (await this.#settleOn(port)) return;
    this.url = undefined;
    throw new Error(`ports ${first} to ${last} are all taken. Set WORKFLOWS_PORT to a free one.`);
  }

  /** Gives false if the port is a stranger's. */
  async #settleOn(port: number): Promise<boolean> {
    for (let tries = 0; tries < VACANT_TRIES; tries++) {
      if (this.#closed || (await this.#serve(port))) return true;
      const url = urlOf(this.#runtime.settings.http.host, port);
      const holder = await this.#ask(url, port);
      if (holder.kind === "stranger") return false;
      if (holder.kind === "peer") {
        this.url = url;
        void holder.gone.then(() => this.#takeOver(port));
        return true;
      }
      await sleep(VACANT_PAUSE_MS);
    }
    return false;
  }

  async #takeOver(port: number): Promise<void> {
    await sleep(VACANT_PAUSE_MS);
    await this.#search(port).catch((error) => this.#runtime.log.warn(`No dashboard: ${messageOf(error)}`));
  }

  async #serve(wanted: number): Promise<boolean> {
    const { settings, log } = this.#runtime;
    const { host } = settings.http;
    const handlers = [answerPeers(this.#runs), requireAdmin(async () => this.#runtime), this.#routes.handle];
    const server = createHttpServer(settings.http, log, handlers);
    const port = await listen(server, host, wanted).catch((error) => {
      // Windows reserves ranges of ports, and refuses them with EACCES.
      if (!hasCode(error, "EADDRINUSE", "EACCES")) throw error;
    });
    if (typeof port !== "number") return false;
    this.#own = { server, port };
    if (this.#closed) stopServer(server);
    else await this.#note(port).catch((error) => log.warn(`The dashboard's port is not noted: ${messageOf(error)}`));
    this.url = urlOf(host, port);
    return true;
  }

  async #ask(url: string, port: number): Promise<Holder> {
    const asking = new AbortController();
    this.#asking = asking;
    const answer = askHolder(url, this.#runs, asking.signal);
    const within = (ms: number): Promise<Holder | undefined> =>
      Promise.race([answer, sleep(ms, undefined, { ref: false })]);
    let holder = await within(STRANGER_MS);
    if (!holder && (await this.#isNoted(port))) {
      this.url = url;
      this.onLikelyUrl?.();
      holder = await within(BUSY_PEER_MS);
    }
    if (!holder) asking.abort();
    return holder ?? { kind: "stranger" };
  }

  async #note(port: number): Promise<void> {
    const temporary = `${this.#portFile}.${OWN_NUMBER}.tmp`;
    await writeFile(temporary, String(port), { mode: 0o600 });
    await rename(temporary, this.#portFile);
  }

  async #isNoted(port: number): Promise<boolean> {
    return Number(await readFile(this.#portFile, "utf8").catch(() => "")) === port;
  }
}
