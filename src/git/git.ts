import { spawn } from "node:child_process";
import { delimiter, join } from "node:path";
import type { RunCommand } from "../process/command.ts";
import { hasCode } from "../support/errors.ts";
import { inTemporaryFolder } from "../support/scratch.ts";
import { joinFields, splitFields } from "./names.ts";
import { lenderOf } from "./repository.ts";

/** Git sets these for a hook. If a hook starts Stepgate, they would point every command at that hook's repository. */
const LOCATION =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|PREFIX|NAMESPACE|DIFF_OPTS|\w+_PATHSPECS)$/;

/** Whatever the repository's own settings say, looking at it must start no hook or monitor, and miss no edit. */
export const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  "core.checkStat=default",
  "core.trustctime=true",
  "core.safecrlf=false",
  "core.splitIndex=false",
  "core.quotePath=false",
  "log.showSignature=false",
].flatMap((setting) => ["-c", setting]);

/** Stopping a service, or the machine, sends these to Git as well as to this process. */
const INTERRUPTIONS = ["SIGINT", "SIGHUP", "SIGTERM"];

const LONGEST_COMMAND_MS = 3_600_000;

export class GitError extends Error {}
export class TimedOut extends GitError {}
class Interrupted extends GitError {}

interface Options {
  input?: Buffer | string;
  /** Stops Git once it has printed this much, and gives what it had printed. */
  mostBytes?: number;
  /** Uses the repository's settings as they are. */
  asUser?: boolean;
}

export interface Supervision {
  runCommand: RunCommand;
  signal: AbortSignal;
}

/** The user's `git` program, at the top of one worktree. */
export class Git {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** In a run's clone, the user's repository. */
  readonly lender: Git | undefined;

  /** `own` are variables that point it elsewhere than the worktree's own files. */
  constructor(root: string, env: NodeJS.ProcessEnv, own: NodeJS.ProcessEnv = {}) {
    const lender = own.GIT_DIR ? undefined : lenderOf(root);
    // Whatever is written in a run's clone goes to the user's repository, so it outlasts the folder and any check can read it.
    const stores = lender && {
      GIT_OBJECT_DIRECTORY: join(lender, "objects"),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: quotedIfNeeded(join(root, ".git", "objects")),
    };
    this.root = root;
    this.lender = lender ? new Git(lender, env, { GIT_DIR: lender }) : undefined;
    // Without optional locks, `git status` leaves the index as it is. A replaced object is not what a push would send.
    this.env = { ...withoutGitLocation(env), GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", ...stores, ...own };
  }

  /** Runs it once more if it is interrupted. Otherwise a stopped service would cost a run its checkpoint or its commit. */
  run(args: string[], options: Options = {}): Promise<Buffer> {
    return this.#runOnce(args, options).catch((error) =>
      error instanceof Interrupted ? this.#runOnce(args, options) : Promise.reject(error),
    );
  }

  /** For long work. It is ended when its claim ends, so it never runs beside the next try. */
  async runAsCommand(
    args: string[],
    { runCommand, signal }: Supervision,
    timeoutMs = LONGEST_COMMAND_MS,
  ): Promise<string> {
    const printed = { stdout: "", stderr: "" };
    const { exitCode, timedOut } = await runCommand(["git", ...SETTINGS, ...args], {
      cwd: this.root,
      env: this.env,
      signal,
      timeoutMs,
      onOutput(chunk, stream) {
        printed[stream] += chunk;
      },
    });
    if (timedOut) throw new TimedOut(failureOf(args, "", `it took over ${timeoutMs / 1000} s`));
    if (exitCode !== 0) throw new GitError(failureOf(args, printed.stderr, `exit code ${exitCode}`));
    return printed.stdout.trimEnd();
  }

  #runOnce(args: string[], { input, mostBytes = Infinity, asUser }: Options): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", [...(asUser ? [] : [...SETTINGS, "--literal-pathspecs"]), ...args], {
        cwd: this.root,
        env: this.env,
        stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
        // Out of reach of Ctrl-C, and of a kill of this process group, which would leave Git's locks behind.
        detached: process.platform !== "win32",
        windowsHide: true,
      });
      const chunks: Buffer[] = [];
      let length = 0;
      let complaint = "";
      child.stdout?.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        length += chunk.length;
        if (length > mostBytes) child.kill();
      });
      child.stderr?.on("data", (chunk) => {
        complaint += chunk;
      });
      child.stdin?.on("error", () => {}).end(input);
      child.on("error", (error) => {
        const cause = hasCode(error, "ENOENT") ? `git is not on PATH, or ${this.root} is gone` : error.message;
        reject(new GitError(`Could not run git: ${cause}.`));
      });
      child.on("close", (code, signal) => {
        if (code === 0 || length > mostBytes) resolve(Buffer.concat(chunks));
        else {
          const message = failureOf(args, complaint, signal ?? `exit code ${code}`);
          reject(signal && INTERRUPTIONS.includes(signal) ? new Interrupted(message) : new GitError(message));
        }
      });
    });
  }

  /** Without the final newline. */
  async text(args: string[], options?: Options): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, "");
  }

  /** For a command with `-z`, which reads and prints such fields. */
  async fields(args: string[], input?: string[], options?: Options): Promise<string[]> {
    return splitFields(await this.run(args, { ...options, input: input && joinFields(input) }));
  }

  /** For a question that Git answers by failing. */
  ask(args: string[]): Promise<string | undefined> {
    return this.text(args).catch(() => undefined);
  }

  /** Gives `use` a Git that works on an index of its own, at a path where there is none yet. */
  withOwnIndex<Value>(use: (git: Git, index: string) => Promise<Value>): Promise<Value> {
    return inTemporaryFolder((folder) => {
      const index = join(folder, "index");
      return use(new Git(this.root, this.env, { GIT_INDEX_FILE: index }), index);
    });
  }
}

/** For any command that is run in a run's folder, whose Git must find that folder's repository. */
export function withoutGitLocation(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION.test(name)));
}

function quotedIfNeeded(path: string): string {
  return path.includes(delimiter) ? JSON.stringify(path) : path;
}

function failureOf(args: string[], complaint: string, ending: string): string {
  return `git ${args.find((arg, at) => arg !== "-c" && args[at - 1] !== "-c")} failed: ${complaint.trim().slice(-1000) || ending}`;
}
