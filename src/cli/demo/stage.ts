// The demo's scratch home and repository, and the `stepgate` commands that it runs there.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Git } from "../../git/git.ts";
import { initWithCommit } from "../../git/new-repository.ts";
import { entryArguments } from "../../support/entry-points.ts";
import type { Settings } from "../../support/settings.ts";
import { filesOfProject } from "./project.ts";

/** These could lead a command to the user's own runs, settings or webhook. */
const USERS_OWN = /^(WORKFLOWS_|MEMORY_|STEPGATE_|GIT_|XDG_|PATH$)/i;
const OF_THE_PAGE = /^WORKFLOWS_(HOST|PORT|TOKEN|ADMIN_TOKEN)$/;
const GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

export interface Command {
  /** The lines of standard error, where a run's progress goes. */
  progress: AsyncIterable<string>;
  /** Its standard output, once it has ended. */
  output: Promise<string>;
  kill(): void;
}

export class Stage {
  readonly #home = realpathSync(mkdtempSync(join(tmpdir(), "stepgate-demo-")));
  readonly #cwd = join(this.#home, "uploader");
  readonly #hold = join(this.#home, "hold");
  readonly #env: NodeJS.ProcessEnv;
  readonly #running = new Map<ChildProcess, Promise<unknown>>();
  #isClosed = false;

  constructor({ env }: Settings, pace: number) {
    const kept = Object.entries(env).filter(([name]) => !USERS_OWN.test(name) || OF_THE_PAGE.test(name));
    this.#env = {
      ...Object.fromEntries(kept),
      ...Object.fromEntries(["HOME", "USERPROFILE", "TMPDIR", "TEMP"].map((name) => [name, this.#home])),
      PATH: [dirname(process.execPath), env.PATH ?? env.Path].join(delimiter),
      GIT_CONFIG_NOSYSTEM: "1",
      WORKFLOWS_DASHBOARD: "off",
      WORKFLOWS_LOG_LEVEL: "ERROR",
      DEMO_PACE: String(pace),
      DEMO_HOLD: this.#hold,
    };
  }

  async makeRepository(): Promise<void> {
    mkdirSync(this.#cwd);
    writeFileSync(this.#hold, "");
    writeFileSync(join(this.#home, ".gitconfig"), GIT_CONFIG);
    const files = filesOfProject([process.execPath, ...entryArguments("demo-agent")]);
    for (const [name, content] of Object.entries(files)) writeFileSync(join(this.#cwd, name), content);
    await initWithCommit(new Git(this.#cwd, this.#env), "Add the uploader");
  }

  releaseAgent(): void {
    rmSync(this.#hold, { force: true });
  }

  /** In a process of its own, so that the page outlives the one that is killed. */
  async servePage(): Promise<string | undefined> {
    const { stdout, stderr } = this.#spawn(["viewer"], { WORKFLOWS_DASHBOARD: "on" });
    stderr.pipe(process.stderr);
    for await (const line of createInterface(stdout)) return /http:\S+/.exec(line)?.[0];
    return undefined;
  }

  stepgate(...args: string[]): Command {
    const child = this.#spawn(args);
    const output = Promise.all([text(child.stdout), this.#running.get(child)]).then(([printed]) => printed);
    const progress = createInterface(child.stderr)[Symbol.asyncIterator]();
    return { progress, output, kill: () => child.kill("SIGKILL") };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const child of this.#running.keys()) child.kill();
    await Promise.all(this.#running.values());
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 5 });
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  #spawn(args: string[], env?: NodeJS.ProcessEnv): ChildProcess & Record<"stdout" | "stderr", Readable> {
    if (this.#isClosed) throw new Error("It was interrupted.");
    const child = spawn(process.execPath, [...entryArguments("cli"), ...args], {
      cwd: this.#cwd,
      env: { ...this.#env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    this.#running.set(
      child,
      once(child, "exit").finally(() => this.#running.delete(child)),
    );
    return child;
  }
}
