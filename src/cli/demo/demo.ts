// `stepgate demo`: a scripted agent works through an example on the real server, in a runs folder of its own.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../base/json.ts";
import type { Refusal } from "../engine/refusal.ts";
import { messageOf } from "../support/errors.ts";
import { createLog } from "../support/log.ts";
import { packagePath } from "../support/package.ts";
import type { Settings } from "../support/settings.ts";
import type { RunList } from "../view/listing.ts";
import type { Position } from "../view/position.ts";
import { exitCleanly } from "./lifetime.ts";
import { CommandFailed } from "./main.ts";
import { StdioClient } from "./stdio-client.ts";
import { print } from "./terminal.ts";

type Reply = Position & { refused?: Refusal; dashboard?: string };
type Scene = [caption: string, step: string, output: string, more?: JsonObject];

const BEFORE_THE_CRASH: Scene[] = [
  ["The agent tries to skip ahead to the build.", "build", "Done, I think."],
  [
    "It does the step that it was given.",
    "scope",
    "Retry failed uploads up to three times. Downloads are out of scope.",
  ],
  ["Two steps are active together. One fails.", "read-docs", "The docs site answered 503.", { status: "failure" }],
  ["The other succeeds.", "read-code", "`upload()` in `src/client.js` sends once and throws on any error."],
  ["The second attempt works.", "read-docs", "Only **429** and **5xx** are safe to retry. Honour `Retry-After`."],
];

const AFTER_THE_CRASH: Scene[] = [
  ["It carries on.", "build", "Added `withRetry()` around `upload()`, with four tests."],
  ["The review sends the run back.", "review", "`Retry-After` is ignored.", { next_step_id: "build" }],
  ["The build is done again.", "build", "`withRetry()` now waits as long as `Retry-After` says."],
  ["This time the review passes.", "review", "Nothing left to change."],
  ["The last step.", "wrap-up", "Uploads now survive rate limits and brief outages."],
];

/** How many pauses a person gets to open the page. */
const OPENING_PAUSES = 3;

export async function demo({ pace }: { pace: number }, settings: Settings): Promise<void> {
  const stage = new Stage(settings, pace);
  exitCleanly(createLog(settings), () => stage.close());
  try {
    const dashboard = await play(stage);
    if (dashboard && process.stdout.isTTY) return print(`\nThe page stays up at ${dashboard} until you press Ctrl-C.`);
  } catch (error) {
    await stage.close();
    throw new CommandFailed(`The demo's server failed: ${messageOf(error)}`);
  }
  await stage.close();
}

async function play(stage: Stage): Promise<string | undefined> {
  let server = await stage.startServer();
  const path = packagePath("examples", "research-and-build.yaml");
  const started = await server.call<Reply>("start_workflow", { path, title: "Retry failed uploads" });
  if (started.refused) throw new Error(started.refused.message);
  const { run_id, dashboard } = started;
  if (dashboard) print(`Watch it at ${dashboard}`);
  print("\nA scripted agent starts the research-and-build example.");
  show("start_workflow", started);
  await stage.pause(OPENING_PAUSES);

  const perform = async (scenes: Scene[]): Promise<void> => {
    for (const [caption, step_id, output, more] of scenes) {
      print(`\n${caption}`);
      const reply = await server.call<Reply>("report_step_result", { run_id, step_id, output, ...more });
      show(`report_step_result ${step_id}${more ? ` ${JSON.stringify(more)}` : ""}`, reply);
      await stage.pause();
    }
  };
  await perform(BEFORE_THE_CRASH);

  print("\nThe server is killed with SIGKILL.");
  await server.kill();
  await stage.pause();
  server = await stage.startServer(dashboard && new URL(dashboard).port);
  print("\nA new server starts, and an agent that remembers nothing looks for its run.");
  const { runs } = await server.call<RunList>("list_runs", { only_incomplete: true });
  for (const { run_id, progress } of runs) {
    print(`  > list_runs\n  < ${run_id}, with ${progress.done} of ${progress.total} steps done`);
    show("get_run_status", await server.call<Reply>("get_run_status", { run_id }));
  }
  await stage.pause();
  await perform(AFTER_THE_CRASH);
  return dashboard;
}

function show(call: string, { refused, next }: Reply): void {
  print(`  > ${call}\n  < ${refused ? `Refused (${refused.code}): ${refused.message}` : next}`);
}

/** The temporary runs folder, and the server that is running on it. */
class Stage {
  readonly #runsDir = mkdtempSync(join(tmpdir(), "stepgate-demo-"));
  readonly #settings: Settings;
  readonly #paceSeconds: number;
  #server: StdioClient | undefined;

  constructor(settings: Settings, paceSeconds: number) {
    this.#settings = settings;
    this.#paceSeconds = paceSeconds;
  }

  /** Given the port of the one before, an open page finds it by itself. */
  async startServer(port?: string): Promise<StdioClient> {
    const { cwd, env, http } = this.#settings;
    const own = {
      WORKFLOWS_RUNS_DIR: this.#runsDir,
      WORKFLOWS_DATABASE_URL: "",
      WORKFLOWS_TOOLS: "steps",
      WORKFLOWS_PORT: port || String(http.port),
    };
    this.#server = new StdioClient(process.execPath, [packagePath("dist", "server.js")], {
      cwd,
      env: { ...env, ...own },
    });
    await this.#server.connect();
    return this.#server;
  }

  pause(times = 1): Promise<void> {
    return sleep(times * this.#paceSeconds * 1000);
  }

  async close(): Promise<void> {
    await this.#server?.close();
    rmSync(this.#runsDir, { recursive: true, force: true });
  }
}
