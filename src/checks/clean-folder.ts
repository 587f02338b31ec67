// Brings a slot's folder to a tree: by undoing the last check and writing what differs, or else from nothing.
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { blockerAbove, removeEmptyAbove, statOf } from "../git/disk.ts";
import { MODE } from "../git/entries.ts";
import type { Supervision } from "../git/git.ts";
import { onDisk } from "../git/names.ts";
import { PrivateClone } from "../git/private-clone.ts";
import { checkOutWhole, type Part } from "../git/submodules.ts";
import type { Change } from "../proof/chain.ts";
import type { Ran } from "../proof/lab.ts";
import { bringCopies } from "./copied.ts";
import type { Slot } from "./folders.ts";
import { empty, Inventory, isUnder, parentsOf, readableNamesIn, removeAll } from "./inventory.ts";
import type { CleanPlace } from "./place.ts";
import { affectsSetup, type Inputs, markUnread, onlyInstalled, readSinceMarked, recordsReads } from "./setup-inputs.ts";

/** These decide how other files are checked out. */
const SHAPES_CHECKOUT = /(^|\/)\.(gitattributes|gitmodules|lfsconfig)$/;

export interface Wanted {
  tree: string;
  /** All else that the folder's contents depend on. */
  key: string;
  copies: string[];
  setUp?: { run(): Promise<Ran>; showsReads: boolean };
}

/** Its file is removed while the folder is being changed, so after a kill the next check starts from nothing. */
interface State {
  tree: string;
  key: string;
  parts: Part[];
  /** What was copied, and what the set-up added, changed or removed. */
  made: string[];
  inputs?: Inputs;
}

export class CleanFolder {
  readonly #place: CleanPlace;
  readonly #slot: Slot;
  readonly #env: NodeJS.ProcessEnv;
  readonly #stateFile: string;
  #parts: Part[] = [];

  /** `env` is for Git. */
  constructor(place: CleanPlace, slot: Slot, env: NodeJS.ProcessEnv) {
    this.#place = place;
    this.#slot = slot;
    this.#env = env;
    this.#stateFile = join(slot.own, "state.json");
  }

  /** Gives the set-up's result if that failed. */
  async prepare(wanted: Wanted, fresh: boolean, supervision: Supervision): Promise<Ran | undefined> {
    const { top, scratch, cargoTarget } = this.#slot;
    const found = this.#takeState();
    const state = fresh ? undefined : found;
    if (!state) await removeAll(cargoTarget, "");
    mkdirSync(cargoTarget, { recursive: true });
    await empty(scratch);
    for (const name of readableNamesIn(dirname(top), ""))
      if (name !== basename(top)) await removeAll(dirname(top), name);
    // If reusing the folder fails, as when Git has dropped its old tree, a new one is built.
    const reused = state?.key === wanted.key && (await this.#reuse(state, wanted.tree).catch(() => undefined));
    const outcome = reused || (await this.#build(wanted, supervision));
    if ("exitCode" in outcome) return outcome;
    writeFileSync(this.#stateFile, JSON.stringify(outcome));
    return undefined;
  }

  objectFolders(): string[] {
    return this.#parts.flatMap((part) => this.#cloneOf(part).objectFolders());
  }

  #takeState(): State | undefined {
    try {
      return JSON.parse(readFileSync(this.#stateFile, "utf8"));
    } catch {
      return undefined;
    } finally {
      rmSync(this.#stateFile, { force: true });
    }
  }

  async #build({ tree, key, copies, setUp }: Wanted, supervision: Supervision): Promise<State | Ran> {
    const { top, own, scratch } = this.#slot;
    const { checkout, gitFolder, hidden } = this.#place;
    supervision.signal.throwIfAborted();
    for (const folder of [own, top]) await empty(folder);
    const request = { top, homes: own, gitFolder, worktrees: [checkout, ...hidden], env: this.#env, supervision };
    this.#parts = await checkOutWhole(request, tree);
    const inventory = new Inventory(top, own);
    await inventory.note([""]);
    const tracked = inventory.filesAt("");
    await bringCopies(checkout, copies, top);
    await inventory.note([...copies, ...(await this.#furnish(this.#parts))]);
    if (setUp) await markUnread(top, tracked);
    await inventory.seal();
    const state = { tree, key, parts: this.#parts, made: copies };
    if (!setUp) return state;

    const ran = await setUp.run();
    if (ran.exitCode !== 0 || ran.timedOut) return ran;
    const read = await readSinceMarked(top, tracked);
    const { added, damaged } = await inventory.differences();
    const made = [...added, ...damaged].filter((path) => !this.#isInGit(path));
    const isKnown = (setUp.showsReads && recordsReads(own)) || onlyInstalled(made);
    const standing = this.#parts.filter((part) => !blockerAbove(top, gitOf(part)) && statOf(top, part.prefix));
    for (const part of standing) this.#cloneOf(part).keepFurnishings();
    await inventory.note([...made, ...(await this.#furnish(standing))]);
    await inventory.seal();
    await empty(scratch);
    return { ...state, made: [...copies, ...made], inputs: isKnown ? read : "all" };
  }

  /** Gives nothing if only a new folder will do. */
  async #reuse(state: State, tree: string): Promise<State | undefined> {
    const { top, own } = this.#slot;
    this.#parts = state.parts;
    const outermost = state.parts[0] as Part;
    const clone = this.#cloneOf(outermost);
    const inventory = new Inventory(top, own);
    const [{ added, damaged }, changes] = await Promise.all([
      inventory.differences(),
      clone.changesBetween(state.tree, tree),
    ]);
    if (added.length + damaged.length + changes.length === 0) return state;
    const spoilt = damaged.filter((path) => !this.#isInGit(path));
    if (needsNewFolder(state, spoilt, changes, top)) return undefined;

    const files = new Set(spoilt.flatMap((path) => inventory.filesAt(path)));
    const gone = [...added, ...spoilt, ...changes.flatMap(({ path, before }) => (before ? path : []))];
    for (const path of gone) if (!blockerAbove(top, path)) await removeAll(top, path);
    for (const { path, after } of changes) {
      if (after) files.add(path);
      else {
        files.delete(path);
        removeEmptyAbove(top, path);
      }
    }
    await clone.stage(changes, tree);
    for (const part of state.parts) {
      const owned = [...files].filter((path) => state.parts.findLast(({ prefix }) => path.startsWith(prefix)) === part);
      await this.#cloneOf(part).write(owned.map((path) => path.slice(part.prefix.length)));
    }
    if (changes.length > 0) outermost.commit = await clone.commit(tree);
    renewCargoManifests(top, changes);
    await inventory.note([...gone, ...files, ...(await this.#furnish(state.parts))]);
    await inventory.seal();
    return { ...state, tree };
  }

  /** Gives each part a new `.git`, and says where they are. */
  async #furnish(parts: Part[]): Promise<string[]> {
    for (const part of parts) {
      await removeAll(this.#slot.top, gitOf(part));
      this.#cloneOf(part).furnish(part.commit);
    }
    return parts.map(gitOf);
  }

  #isInGit(path: string): boolean {
    return this.#parts.some((part) => `${path}/`.startsWith(`${gitOf(part)}/`));
  }

  #cloneOf({ prefix, home }: Part): PrivateClone {
    return new PrivateClone(join(this.#slot.top, prefix), home, this.#env);
  }
}

function needsNewFolder({ parts, made, inputs }: State, spoilt: string[], changes: Change[], top: string): boolean {
  const kept = new Set(made);
  const holders = new Set([...made, ...parts.map(gitOf)].flatMap(parentsOf));
  const overlaps = (path: string): boolean => isUnder(kept, path) || holders.has(path);
  const reshapes = ({ path, before, after }: Change): boolean =>
    SHAPES_CHECKOUT.test(path) || before?.mode === MODE.submodule || after?.mode === MODE.submodule;
  return (
    spoilt.some(overlaps) ||
    changes.some((change) => overlaps(change.path) || reshapes(change)) ||
    (inputs !== undefined && affectsSetup(changes, inputs, top))
  );
}

function gitOf({ prefix }: Part): string {
  return `${prefix}.git`;
}

/** Cargo runs a build script again when its package has a newer file, which a removal does not give it. */
function renewCargoManifests(top: string, changes: Change[]): void {
  const folders = new Set(changes.flatMap(({ path, after }) => (after ? [] : parentsOf(path))));
  const manifests = [...folders]
    .map((folder) => (folder ? `${folder}/Cargo.toml` : "Cargo.toml"))
    .filter((path) => !blockerAbove(top, path) && statOf(top, path)?.isFile());
  for (const path of manifests) utimesSync(onDisk(top, path), new Date(), new Date());
}
