// Checking out a tree with its submodules, as a recursive clone would.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../support/errors.ts";
import { isInside } from "../support/paths.ts";
import { asSetting, lookUp, type Setting, settingsOf } from "./config.ts";
import { listTree, MODE } from "./entries.ts";
import { Git, GitError, type Supervision } from "./git.ts";
import { type Origin, PrivateClone } from "./private-clone.ts";
import { commonFolderOf } from "./repository.ts";
import { linkedFoldersOf } from "./worktrees.ts";

/** One repository of a checkout. */
export interface Part {
  /** From the top, ending in a slash. The outermost has "". */
  prefix: string;
  /** The home of its `PrivateClone`. */
  home: string;
  commit: string;
}

interface Request {
  top: string;
  /** An empty folder for the private clones. */
  homes: string;
  gitFolder: string;
  /** The user's worktrees, whose submodules may have the commits. */
  worktrees: string[];
  env: NodeJS.ProcessEnv;
  supervision: Supervision;
}

/** Gives the outermost part first, and each submodule after its parent. */
export async function checkOutWhole(request: Request, tree: string): Promise<Part[]> {
  const { top, homes, gitFolder, worktrees, env, supervision } = request;
  const parts: Part[] = [];

  async function add(prefix: string, id: string, origin: Origin): Promise<void> {
    const home = join(homes, String(parts.length));
    const clone = new PrivateClone(join(top, prefix), home, env);
    await clone.create(origin, id);
    if (prefix) await fetchIfMissing(clone.git, prefix, id, supervision);
    await clone.checkOut(id, supervision);
    parts.push({ prefix, home, commit: prefix ? id : await clone.commit(id) });

    for (const { name, path, commit, url } of await submodulesIn(clone.git, id)) {
      const stores = origin.gitFolders.flatMap((folder) => [folder, ...linkedFoldersOf(folder)]);
      const copies = [
        ...stores.map((folder) => join(folder, "modules", name)),
        ...worktrees.flatMap((worktree) => commonFolderOf(join(worktree, prefix, path)) ?? []),
      ];
      const gitFolders = [...new Set(copies)].filter((folder) => existsSync(join(folder, "objects")));
      const inherited = origin.settings.filter(([key]) => !/^(remote\.|submodule\.|lfs\.url)/.test(key));
      const local = gitFolders[0] ? await settingsOf(gitFolders[0], env).catch(() => inherited) : inherited;
      const parent = lookUp(origin.settings, "remote.origin.url") ?? join(worktrees[0] ?? gitFolder, prefix);
      const address = lookUp(origin.settings, `submodule.${name}.url`) ?? resolveUrl(url, parent);
      const settings: Setting[] = lookUp(local, "remote.origin.url")
        ? local
        : [...local, ["remote.origin.url", address]];
      await add(`${prefix}${path}/`, commit, { gitFolders, settings });
    }
  }

  await add("", tree, { gitFolders: [gitFolder], settings: await settingsOf(gitFolder, env) });
  return parts;
}

/** A Git for each submodule that is checked out in this worktree. */
export async function checkedOutSubmodules(git: Git): Promise<Git[]> {
  if (!existsSync(join(git.root, ".gitmodules"))) return [];
  const entries = await git
    .fields(["config", "--no-includes", "--file", ".gitmodules", "--list", "-z"])
    .catch(() => []);
  return entries
    .map(asSetting)
    .flatMap(([key, path]) => (/^submodule\..+\.path$/.test(key) ? join(git.root, path) : []))
    .filter((top) => !isInside(top, git.root) && isInside(git.root, top) && existsSync(join(top, ".git")))
    .map((top) => new Git(top, git.env));
}

export async function submodulesIn(
  git: Git,
  tree: string,
): Promise<Record<"name" | "path" | "commit" | "url", string>[]> {
  if (!existsSync(join(git.root, ".gitmodules"))) return [];
  const entries = await git.fields(["config", "--no-includes", "--blob", `${tree}:.gitmodules`, "--list", "-z"]);
  const settings = entries.map(asSetting);
  const files = await listTree(git, tree);
  return settings.flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    const entry = files.get(path);

    if (!name || entry?.mode !== MODE.submodule || lookUp(settings, `submodule.${name}.update`) === "none") return [];
    // The name becomes a path, and must not lead to some other repository's objects.
    if (name.split(/[\\/]/).includes("..")) throw new GitError(`The submodule ${path} has ".." in its name.`);
    return { name, path, commit: entry.id, url: lookUp(settings, `submodule.${name}.url`) ?? "" };
  });
}

async function fetchIfMissing(own: Git, prefix: string, commit: string, supervision: Supervision): Promise<void> {
  // An agent may have written the address, so only the protocols that Git allows to any submodule will do.
  const git = new Git(own.root, {}, { ...own.env, GIT_PROTOCOL_FROM_USER: "0" });
  const isThere = async (): Promise<boolean> => (await git.ask(["cat-file", "-t", commit])) === "commit";
  const fetch = (...args: string[]): Promise<string> =>
    git.runAsCommand(["fetch", "--quiet", "--no-recurse-submodules", ...args], supervision);
  if (await isThere()) return;
  const cause = await fetch("--depth=1", "origin", commit)
    // Not every server gives a commit by its id.
    .catch(() => fetch("--tags", "origin", "+refs/heads/*:refs/remotes/origin/*"))
    .then(() => "Its remote does not have it either.", messageOf);
  supervision.signal.throwIfAborted();
  if (await isThere()) return;
  throw new GitError(`The submodule ${prefix.slice(0, -1)} needs commit ${commit}, which no local copy has. ${cause}`);
}

/** A URL that begins with a dot is relative to the parent's, which may have the form `host:path`. */
function resolveUrl(url: string, parent: string): string {
  const base = parent.replace(/[\\/]+$/, "");
  if (url.startsWith("./")) return `${base}${base.endsWith(":") ? "" : "/"}${url.slice(2)}`;
  if (!url.startsWith("../")) return url;
  const rest = url.slice(3);
  return resolveUrl(rest.startsWith("../") ? rest : `./${rest}`, base.replace(/[^\\/:]*$/, ""));
}
