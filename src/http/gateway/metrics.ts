import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { RunStatus } from "../../engine/run.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { RunFilter } from "../../store/run-store.ts";
import type { Ending } from "./call.ts";
import type { Sessions } from "./session.ts";

const STATUSES: RunStatus[] = ["queued", "running", "waiting", "completed", "failed", "cancelled"];
/** From a warm call to a long check. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300];

export class Metrics {
  readonly #registry = new Registry();
  readonly #calls: Counter;
  readonly #durations: Histogram;
  #watchesProcess = false;

  constructor(sessions: Sessions, runtime: () => Promise<Runtime>) {
    const named = (name: string, help: string, ...labelNames: string[]) => ({
      name: `stepgate_${name}`,
      help,
      labelNames,
      registers: [this.#registry],
    });
    // While the store is away its figures are unknown, and the others are wanted more than ever.
    const count = async (filter: RunFilter): Promise<number> =>
      runtime()
        .then(async ({ store }) => (await store.list(filter, { limit: 1 })).total)
        .catch(() => Number.NaN);

    this.#calls = new Counter(named("gateway_calls_total", "MCP requests that have ended.", "server", "outcome"));
    this.#durations = new Histogram({
      ...named("gateway_call_duration_seconds", "How long MCP requests took.", "server"),
      buckets: BUCKETS,
    });
    new Gauge({
      ...named("gateway_sessions", "Open MCP sessions."),
      collect() {
        this.set(sessions.size);
      },
    });
    new Gauge({
      ...named("runs", "Stored runs.", "status"),
      async collect() {
        await Promise.all(STATUSES.map(async (status) => this.set({ status }, await count({ statuses: [status] }))));
      },
    });
    new Gauge({
      ...named("queued_jobs", "Jobs that wait for a worker."),
      async collect() {
        this.set(await count({ job: true, statuses: ["queued"] }));
      },
    });
  }

  record(server: string, outcome: Ending, seconds: number): void {
    this.#calls.inc({ server, outcome });
    this.#durations.observe({ server }, seconds);
  }

  async scrape(): Promise<{ type: string; text: string }> {
    // These sample the event loop all the time, which is worth it only if someone reads them.
    if (!this.#watchesProcess) collectDefaultMetrics({ register: this.#registry });
    this.#watchesProcess = true;
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }
}
