// Writes a tree into a folder in which untrusted commands will run. Git works from a repository that lies outside that
// folder and borrows the user's objects. The `.git` inside is only for those commands, and Git never reads it here.
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Change } from "../proof/chain.ts";
import { borrow, initBorrower } from "./borrowing.ts";
import { asConfig, type Setting } from "./config.ts";
import { statOf } from "./disk.ts";
import { diffTrees, setEntries } from "./entries.ts";
import { Git, type Supervision } from "./git.ts";
import { recoverLargeFiles } from "./lfs.ts";

/** The settings of the user's repository that say where missing objects come from. */
const FOR_FETCHING =
  /^(remote\..+\.(url|promisor|partialclonefilter|lfsurl)|lfs\.(url|.+\..+)|(credential|http|url|protocol)\..+|core\.sshcommand)$/;
/** Access times are set back after a checkout, which must not make every file look changed. */
const SHARED: Setting[] = [
  ["core.checkstat", "minimal"],
  ["core.trustctime", "false"],
  ["core.sparsecheckout", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];
const LFS: Setting[] = [
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
];
/** What a set-up may leave in `.git`, as husky and pre-commit do. */
const KEPT = ["config", "hooks"];
const NOBODY = "Stepgate <stepgate@localhost> 946684800 +0000";

export interface Origin {
  /** Git folders whose objects are borrowed. */
  gitFolders: string[];
  settings: Setting[];
}

export class PrivateClone {
  readonly git: Git;
  readonly #home: string;
  readonly #gitFolder: string;

  /** `home` is out of the commands' reach. */
  constructor(top: string, home: string, env: NodeJS.ProcessEnv) {
    this.#home = home;
    this.#gitFolder = join(home, ".git");
    const own = { GIT_DIR: this.#gitFolder, GIT_WORK_TREE: top, GIT_LFS_SKIP_SMUDGE: "0", GIT_TERMINAL_PROMPT: "0" };
    this.git = new Git(top, env, own);
  }

  /** `like` is any id of the repository. */
  async create({ gitFolders, settings }: Origin, like: string): Promise<void> {
    await initBorrower(this.#home, gitFolders, like, this.git.env);
    const config = join(this.#gitFolder, "config");
    const hasLfs = settings.some(([key]) => key.startsWith("filter.lfs."));
    appendFileSync(config, asConfig([...SHARED, ...(hasLfs ? LFS : [])]));
    // A remote's address may hold a token, so the commands get the settings without it.
    cpSync(config, join(this.#home, "config"));
    appendFileSync(config, asConfig(settings.filter(([key]) => FOR_FETCHING.test(key))));
  }

  /** Into an empty folder. */
  async checkOut(tree: string, supervision: Supervision): Promise<void> {
    const command = ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree];
    await this.git.runAsCommand(command, supervision).catch(async (error) => {
      if (supervision.signal.aborted || !(await recoverLargeFiles(this.git, tree))) throw error;
      await this.git.runAsCommand(command, supervision);
    });
  }

  changesBetween(from: string, to: string): Promise<Change[]> {
    return diffTrees(this.git, from, to);
  }

  /** Touches no file. */
  stage(changes: Change[], tree: string): Promise<void> {
    return setEntries(this.git, changes, tree);
  }

  /** Writes files as they are staged. */
  async write(paths: string[]): Promise<void> {
    if (paths.length > 0) await this.git.fields(["checkout-index", "--force", "-u", "-z", "--stdin"], paths);
  }

  /** The same tree always gives the same commit. */
  commit(tree: string): Promise<string> {
    const input = `tree ${tree}\nauthor ${NOBODY}\ncommitter ${NOBODY}\n\nClean checkout\n`;
    return this.git.text(["hash-object", "-t", "commit", "-w", "--stdin"], { input });
  }

  /** Makes the `.git` that the commands see. There must be none yet. */
  furnish(commit: string): void {
    const folder = join(this.git.root, ".git");
    mkdirSync(join(folder, "refs", "heads"), { recursive: true });
    borrow(folder, [this.#gitFolder]);
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
    for (const file of ["refs/heads/main", "shallow"]) writeFileSync(join(folder, file), `${commit}\n`);
    // Git trusts a file's size and time only if it is older than the index, so the copy must not look newer.
    cpSync(join(this.#gitFolder, "index"), join(folder, "index"), { preserveTimestamps: true });
    mkdirSync(join(folder, "hooks"));
    copyKept(this.#home, folder);
  }

  /** Saves the settings and hooks of the commands' `.git`, for each later `furnish`. */
  keepFurnishings(): void {
    if (statOf(this.git.root, ".git")?.isDirectory()) copyKept(join(this.git.root, ".git"), this.#home);
  }

  /** What must be readable for the commands' `.git` to work. */
  objectFolders(): string[] {
    const folders = new Set([join(this.#gitFolder, "objects")]);
    for (const folder of folders) {
      const list = join(folder, "info", "alternates");
      for (const line of existsSync(list) ? readFileSync(list, "utf8").split("\n") : [])
        if (line && existsSync(resolve(folder, line))) folders.add(realpathSync(resolve(folder, line)));
    }
    return [...folders];
  }
}

/** Skips links, since one could lead to a file that the commands may not read. */
function copyKept(from: string, to: string): void {
  const isPlain = (path: string): boolean => Boolean(statOf("", path)?.isFile() || statOf("", path)?.isDirectory());
  for (const name of KEPT) cpSync(join(from, name), join(to, name), { recursive: true, filter: isPlain });
}
