// The repository that an unattended run has to itself. It borrows the user's objects, and has copies of all else.
// It can fetch from the user's remotes but not push to them, and the user's own repository is none of them.
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, namesIn, relativeWithSlashes } from "../support/paths.ts";
import { shellWord } from "../support/shell-word.ts";
import { initBorrower } from "./borrowing.ts";
import { asConfig, asSetting, lookUp, type Setting, settingsOf } from "./config.ts";
import { Git, type Supervision } from "./git.ts";
import { CACHE_FOLDER, cloneFileOf, commonFolderOf, gitFolderOf } from "./repository.ts";
import { submodulesIn } from "./submodules.ts";

/** These describe the user's own Git folder, or where it pushes. Includes need no copy, since Git lists the settings that they bring. */
const NOT_BROUGHT =
  /^(core\.(repositoryformatversion|bare|worktree)|(extensions|include|includeif)\..+|remote\..+\.(mirror|pushurl))$/;
/** Each remote's address for pushes. Git quotes it in its refusal, so it says what to do instead. */
const NOWHERE = "a-run-does-not-push--its-user-will-with-stepgate-pr";
/** These decide how the clone's files were checked out, so they are copied once and never refreshed. */
const OF_CHECKOUT = /^(core\.(sparsecheckout(cone)?|autocrlf|eol)|index\.sparse)$/;
const OWN: Setting[] = [
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];

/** The user's side. */
export interface Source {
  /** The top of their worktree, which may have gone. */
  checkout: string;
  gitFolder: string;
  env: NodeJS.ProcessEnv;
}

interface Wanted {
  top: string;
  commit: string;
  /** Without one, `HEAD` is detached. */
  branch?: string;
  /** The tree that says at which commits the submodules are. */
  tree?: string;
}

/** Into a folder that does not exist. It has each submodule whose commit the user's checkout has. */
export async function makeClone(source: Source, wanted: Wanted, supervision?: Supervision): Promise<void> {
  const [{ gitFolder, env }, { top, commit, branch, tree = commit }] = [source, wanted];
  const [settings, { refs, links }] = await Promise.all([
    settingsOf(ownFolderOf(source), env),
    refsIn(new Git(gitFolder, env), branch),
    initBorrower(top, [gitFolder], commit, env),
  ]);
  const write = (name: string, text: string): void => put(join(top, ".git", name), text);
  put(cloneFileOf(top, "lender"), gitFolder);
  put(cloneFileOf(top, "refs"), asLines(refs));
  write("packed-refs", asLines(refs));
  for (const [name, target] of links) write(name, `ref: ${target}\n`);
  write("HEAD", branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`);
  if (branch) write(`refs/heads/${branch}`, `${commit}\n`);
  for (const name of ["shallow", "info/exclude", "info/attributes", "info/sparse-checkout"]) {
    const file = join(name.endsWith("checkout") ? ownFolderOf(source) : gitFolder, name);
    if (existsSync(file)) write(name, readFileSync(file, "utf8"));
  }
  exclude(top, [`${CACHE_FOLDER}/`]);
  // The include comes first, so that whatever is set in the clone wins.
  const config = join(top, ".git", "config");
  write("config", asConfig([["include.path", "stepgate/config"]]) + readFileSync(config, "utf8"));
  appendFileSync(config, asConfig([...OWN, ...settings.filter(([key]) => OF_CHECKOUT.test(key))]));
  const git = new Git(top, env);
  await bringSettings(git, settings, source);
  bringHooks(top, gitFolder);

  const checkOut = ["-c", "checkout.workers=0", "read-tree", "--reset", "-u", "--no-recurse-submodules", commit];
  await (supervision ? git.runAsCommand(checkOut, supervision) : git.run(checkOut));
  for (const submodule of await submodulesIn(git, tree)) {
    const inner = await sourceOfSubmodule(source, submodule);
    if (inner) await makeClone(inner, { top: join(top, submodule.path), commit: submodule.commit }, supervision);
  }
}

/** Copies the user's present settings, hooks and refs. That lets them mend a held run from their own checkout. */
export async function refreshClone(git: Git, source: Source, branch: string): Promise<void> {
  bringHooks(git.root, source.gitFolder);
  await Promise.all([
    settingsOf(ownFolderOf(source), source.env).then((settings) => bringSettings(git, settings, source)),
    // An agent's branch may clash with a new ref of the user's. No run needs those refs, so it goes on.
    followRefs(git, new Git(source.gitFolder, source.env), branch).catch(() => {}),
  ]);
}

/** Has a clone ignore more than its user's repository does. */
export function exclude(top: string, patterns: string[]): void {
  mkdirSync(join(top, ".git", "info"), { recursive: true });
  appendFileSync(join(top, ".git", "info", "exclude"), patterns.map((pattern) => `\n${pattern}\n`).join(""));
}

/** The user's refs as they were last brought, by name. */
export function broughtRefs(top: string): Map<string, string> {
  return new Map(linesOfCloneFile(top, "refs").map((line) => line.split(" ").reverse() as [string, string]));
}

/** Undefined if the user's checkout does not have the submodule, or that commit of it. */
export async function sourceOfSubmodule(
  { checkout, env }: Pick<Source, "checkout" | "env">,
  { path, commit }: { path: string; commit: string },
): Promise<Source | undefined> {
  const gitFolder = commonFolderOf(join(checkout, path));
  const type = gitFolder && (await new Git(join(checkout, path), env).ask(["cat-file", "-t", commit]));
  return gitFolder && type ? { checkout: join(checkout, path), gitFolder, env } : undefined;
}

/** Copies each setting that the clone would not get from the global config. So an `includeIf` for the user's folder applies too. */
async function bringSettings(git: Git, users: Setting[], source: Source): Promise<void> {
  const fields = await git.fields(["config", "--list", "-z", "--show-scope"], undefined, { asUser: true });
  const anyway = fields.filter((_, at) => at % 2 === 1 && fields[at - 1] !== "local").map(asSetting);
  const valuesIn = (settings: Setting[], wanted: string): string => settings.filter(([key]) => key === wanted).join();
  const known = new Set(anyway.map(([key]) => key));
  const brought = users
    .filter(([key]) => !NOT_BROUGHT.test(key) && !OF_CHECKOUT.test(key))
    .filter(([key]) => !known.has(key) || valuesIn(anyway, key) !== valuesIn(users, key));
  for (const [key] of users) if (/^remote\..+\.url$/.test(key)) brought.push([key.replace(/url$/, "pushurl"), NOWHERE]);
  const [store, hooks] = [lookUp(users, "lfs.storage"), lookUp(users, "core.hookspath")];
  if (store) brought.push(["lfs.storage", resolve(source.gitFolder, store)]);
  if (hooks && (isAbsolute(hooks) || hooks.startsWith("..")))
    brought.push(["core.hookspath", hooksInClone(resolve(source.checkout, hooks), source)]);
  put(cloneFileOf(git.root, "config"), asConfig(brought));
}

/** A hooks folder inside the user's repository becomes the clone's own, so that a set-up cannot overwrite the user's hooks. */
function hooksInClone(folder: string, { checkout, gitFolder }: Source): string {
  if (folder === join(gitFolder, "hooks")) return ".git/hooks";
  return isInside(checkout, folder) && !isInside(gitFolder, folder)
    ? `./${relativeWithSlashes(checkout, folder)}`
    : folder;
}

/** Hooks are copied, since a set-up may overwrite them. One is copied again only when the user has changed it. */
function bringHooks(top: string, gitFolder: string): void {
  const [from, to] = [join(gitFolder, "hooks"), join(top, ".git", "hooks")];
  const stamps = namesIn(from).flatMap((name) => {
    const stats = name.endsWith(".sample") ? undefined : statSync(join(from, name), { throwIfNoEntry: false });
    return stats ? `${name}/${stats.mtimeMs} ${stats.mode}` : [];
  });
  const [known, nameIn] = [linesOfCloneFile(top, "hooks"), (stamp: string): string => dirname(stamp)];
  mkdirSync(to, { recursive: true });
  for (const stamp of known)
    if (!stamps.includes(stamp)) rmSync(join(to, nameIn(stamp)), { recursive: true, force: true });
  for (const stamp of stamps) if (!known.includes(stamp)) copyHook(join(from, nameIn(stamp)), join(to, nameIn(stamp)));
  put(cloneFileOf(top, "hooks"), stamps.join("\n"));
}

/** A hook that is a link gets a wrapper. A copy would lose the helpers beside it, and a set-up would write through a link. */
function copyHook(from: string, to: string): void {
  const stats = statSync(from);
  rmSync(to, { recursive: true, force: true });
  if (lstatSync(from).isSymbolicLink() && stats.isFile() && stats.mode & 0o100)
    writeFileSync(to, `#!/bin/sh\nexec ${shellWord(from)} "$@"\n`, { mode: 0o755 });
  else cpSync(from, to, { recursive: true, dereference: true });
}

/** Leaves alone a ref that was moved or checked out in the clone. Deletions are followed too, since Git may prune their commits. */
async function followRefs(git: Git, users: Git, branch: string): Promise<void> {
  const [then, { refs: now }] = [broughtRefs(git.root), await refsIn(users, branch)];
  const changed = [...new Set([...then.keys(), ...now.keys()])].filter((name) => then.get(name) !== now.get(name));
  if (changed.length === 0) return;
  const [{ refs: own }, head] = await Promise.all([refsIn(git, branch), git.ask(["symbolic-ref", "HEAD"])]);
  const untouched = changed.filter((name) => own.get(name) === then.get(name) && name !== head);
  // Git cannot delete `a` and make `a/b` in one go.
  for (const lines of [
    untouched.flatMap((name) => (now.has(name) ? [] : `delete ${name}\n`)),
    untouched.flatMap((name) => (now.has(name) ? `update ${name} ${now.get(name)}\n` : [])),
  ])
    if (lines.length > 0) await git.run(["update-ref", "--stdin"], { input: lines.join("") });
  put(cloneFileOf(git.root, "refs"), asLines(now));
}

/** `links` are the symbolic ones, such as `origin/HEAD`. */
async function refsIn(git: Git, but?: string): Promise<Record<"refs" | "links", Map<string, string>>> {
  const format = "--format=%(refname) %(objectname) %(symref)";
  const listing = await git.text(["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
  const [refs, links] = [new Map<string, string>(), new Map<string, string>()];
  for (const [name, id = "", target] of listing.split("\n").map((line) => line.split(" ")))
    if (name && name !== `refs/heads/${but}`) (target ? links : refs).set(name, target || id);
  return { refs, links };
}

function asLines(refs: Map<string, string>): string {
  return Array.from(refs, ([name, id]) => `${id} ${name}\n`).join("");
}

/** A linked worktree has settings of its own. */
function ownFolderOf({ checkout, gitFolder }: Source): string {
  return commonFolderOf(checkout) === gitFolder ? gitFolderOf(checkout) : gitFolder;
}

function linesOfCloneFile(top: string, name: string): string[] {
  return existsSync(cloneFileOf(top, name))
    ? readFileSync(cloneFileOf(top, name), "utf8").split("\n").filter(Boolean)
    : [];
}

/** In one step, since an agent's Git may be reading it. */
function put(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}
