// Where clean checkouts and their records lie, and when the checkouts are removed.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statOf } from "../git/disk.ts";
import { isInside } from "../support/paths.ts";
import { HIDDEN_FOLDER, SettingError, type Settings } from "../support/settings.ts";
import { readableNamesIn, removeAll } from "./inventory.ts";
import { type CleanPlace, foreignFoldersOf, realPathOf } from "./place.ts";
import { Turn } from "./turns.ts";

const UNUSED_MS = 14 * 24 * 3_600_000;
/** A file in each slot, which names its home and repository. It is rewritten at each use. */
const LABEL = "label.json";
/** The ids of a home and a repository, and a number. */
const SLOT = /^(\w{8})-(\w{12})-(\d+)$/;

/** The folders of one turn at a time. */
export interface Slot {
  top: string;
  scratch: string;
  cargoTarget: string;
  /** What Stepgate knows of `top`. No sandboxed command can write here. */
  own: string;
}

interface Label {
  home: string;
  gitFolder: string;
}

/** Private to the user, and made if need be. */
export function recordsFolderOf(gitFolder: string, settings: Settings): string {
  const folder = recordsOf(idOf(gitFolder), settings);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Holds every slot of this user's. */
export function workFolderOf({ workDir }: Settings): string {
  return join(realPathOf(workDir), `stepgate-checks${process.getuid ? `-${process.getuid()}` : ""}`);
}

export function openSlot(place: CleanPlace, number: number): Slot {
  const { gitFolder, settings } = place;
  const work = workFolderOf(settings);
  if (HIDDEN_FOLDER.test(work)) throw unfit(work, "lies in a hidden folder, where some tests fail");
  // Programs look for packages and settings in every folder above their own.
  if (foreignFoldersOf(place).some((folder) => isInside(folder, work))) throw unfit(work, "lies in the project");
  mkdirSync(work, { recursive: true, mode: 0o700 });
  if (!isOwn(work)) throw unfit(work, "is not a folder of your own");
  chmodSync(work, 0o700);
  const folder = join(work, [homeIdOf(settings), idOf(gitFolder), number].join("-"));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, LABEL), JSON.stringify({ home: settings.home, gitFolder } satisfies Label));
  const at = (...names: string[]): string => join(folder, ...names);
  return { top: at("in", nameOf(gitFolder)), scratch: at("scratch"), cargoTarget: at("target"), own: at("own") };
}

/** Removes the clean checkouts that no turn holds, and gives their folders. */
export function clearCleanCheckouts(settings: Settings, dryRun: boolean): Promise<string[]> {
  return clear(settings, dryRun, () => true);
}

/** Removes those that are long unused, have lost their repository, or are more than this repository may have. */
export async function clearUnwanted({ gitFolder, setup, settings }: CleanPlace): Promise<void> {
  const own = idOf(gitFolder);
  await clear(settings, false, (folder, id, number) => {
    const used = statOf(folder, LABEL)?.mtimeMs ?? 0;
    const isSpare = id === own && number >= setup.parallel;
    return isSpare || Date.now() - used > UNUSED_MS || !existsSync(labelOf(folder)?.gitFolder ?? "");
  });
}

async function clear(
  settings: Settings,
  dryRun: boolean,
  isUnwanted: (folder: string, id: string, number: number) => boolean,
): Promise<string[]> {
  const [work, ownHome] = [workFolderOf(settings), homeIdOf(settings)];
  const removed: string[] = [];
  for (const name of isOwn(work) ? readableNamesIn(work, "") : []) {
    const [, home, id = "", number] = SLOT.exec(name) ?? [];
    const folder = join(work, name);
    // Another home keeps its turns elsewhere, so its folders are left for as long as it exists.
    if (home === ownHome ? !isUnwanted(folder, id, Number(number)) : existsSync(labelOf(folder)?.home ?? work))
      continue;
    const turn = home === ownHome ? new Turn(recordsOf(id, settings)) : undefined;
    try {
      if (turn && !(await turn.claim(Number(number)))) continue;
      // The records go first, so that a half-removed checkout is never reused.
      for (const path of dryRun ? [] : ["own", ""]) await removeAll(folder, path);
      removed.push(folder);
    } finally {
      turn?.end();
    }
  }
  return removed;
}

function labelOf(folder: string): Label | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, LABEL), "utf8"));
  } catch {
    return undefined;
  }
}

function isOwn(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return Boolean(stats?.isDirectory()) && stats?.uid === (process.getuid?.() ?? stats?.uid);
}

function unfit(work: string, why: string): SettingError {
  return new SettingError(
    `Clean checks cannot run in ${work}, which ${why}. Set WORKFLOWS_WORK_DIR to another folder.`,
  );
}

/** The name that a clone would get. */
function nameOf(gitFolder: string): string {
  const folder = basename(gitFolder).startsWith(".") ? basename(dirname(gitFolder)) : basename(gitFolder, ".git");
  return folder.replace(/^\.+/, "") || "project";
}

/** Holds the records of every repository. */
export function allRecordsOf({ home }: Settings): string {
  return join(home, ".workflows", "checks");
}

function recordsOf(id: string, settings: Settings): string {
  return join(allRecordsOf(settings), id);
}

function homeIdOf({ home }: Settings): string {
  return idOf(home).slice(0, 8);
}

function idOf(folder: string): string {
  return createHash("sha256").update(realPathOf(folder)).digest("hex").slice(0, 12);
}
