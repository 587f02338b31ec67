import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode } from "../support/errors.ts";
import { joinFields, splitFields } from "./names.ts";

/** A hook that starts Stepgate passes these on, and they would point every command at the hook's own index. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|DIFF_OPTS|\w+_PATHSPECS)$/;

/** Whatever the repository's own settings say, looking at it must start no hook or monitor, and miss no edit. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  "core.checkStat=default",
  "core.trustctime=true",
  "core.safecrlf=false",
  "core.splitIndex=false",
  "core.quotePath=false",
].flatMap((setting) => ["-c", setting]);

export class GitError extends Error {}

interface Options {
  input?: Buffer | string;
  /** Stops Git once it has printed this much, and gives what it had printed. */
  mostBytes?: number;
  /** Uses the repository's settings as they are. */
  asUser?: boolean;
}

/** The user's `git` program, at the top of one worktree. */
export class Git {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;

  constructor(root: string, env: NodeJS.ProcessEnv, index?: string) {
    const inherited = Object.entries(env).filter(([name]) => !LOCATION.test(name));
    this.root = root;
    // Without optional locks, `git status` leaves the index as it is.
    this.env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", GIT_INDEX_FILE: index };
  }

  run(args: string[], { input, mostBytes = Infinity, asUser }: Options = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", [...(asUser ? [] : [...SETTINGS, "--literal-pathspecs"]), ...args], {
        cwd: this.root,
        env: this.env,
        stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
        // A terminal sends Ctrl-C to the whole process group, and Git's death would be taken for a fault of the run.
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
      child.on("close", (code) => {
        if (code === 0 || length > mostBytes) resolve(Buffer.concat(chunks));
        else reject(new GitError(`git ${args[0]} failed: ${complaint.trim().slice(-1000) || `exit code ${code}`}`));
      });
    });
  }

  /** Without the final newline. */
  async text(args: string[], options?: Options): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, "");
  }

  /** For a command with `-z`, which reads and prints such fields. */
  async fields(args: string[], input?: string[]): Promise<string[]> {
    return splitFields(await this.run(args, { input: input && joinFields(input) }));
  }

  /** For a question that Git answers by failing. */
  ask(args: string[]): Promise<string | undefined> {
    return this.text(args).catch(() => undefined);
  }

  /** Gives `use` a Git that works on an index of its own, at a path where there is none yet. */
  async withOwnIndex<Value>(use: (git: Git, index: string) => Promise<Value>): Promise<Value> {
    const folder = await mkdtemp(join(tmpdir(), "stepgate-index-"));
    const index = join(folder, "index");
    try {
      return await use(new Git(this.root, this.env, index), index);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
