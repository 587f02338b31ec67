// Which changes to a tree call for a new set-up. Access times show the files that it read.
import { constants, copyFileSync, lutimesSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { statOf } from "../git/disk.ts";
import { onDisk } from "../git/names.ts";
import type { Change } from "../proof/chain.ts";
import { parentsOf } from "./inventory.ts";

const anyOf = (names: string): string =>
  names.trim().split(/\s+/).join("|").replaceAll(".", "\\.").replaceAll("*", "[^/]*");

/** Any change to these calls for a new set-up. Access times say nothing of one that is new. */
const MANIFEST = new RegExp(
  `(^|/)(${anyOf(`
    *.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json .tool-versions mise.toml .mise.toml patches/*.patch
    package.json npm-shrinkwrap.json pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml bunfig.toml binding.gyp
    deno.json deno.jsonc .nvmrc .node-version
    pyproject.toml setup.py setup.cfg *requirements*.txt requirements/*.txt constraints*.txt Pipfile uv.toml poetry.toml
    environment.yml environment.yaml .python-version
    go.mod go.sum go.work go.work.sum Cargo.toml rust-toolchain rust-toolchain.toml .cargo/config .cargo/config.toml
    pom.xml *.gradle *.gradle.kts gradle.properties gradle-wrapper.properties *.versions.toml build.sbt
    Gemfile *.gemspec .ruby-version composer.json mix.exs pubspec.yaml Package.swift Package.resolved
    *.csproj *.fsproj *.vbproj *.sln *.slnx Directory.*.props global.json nuget.config`)})$`,
);
const DEPENDENCIES = new RegExp(
  `(^|/)(${anyOf("node_modules .venv venv vendor deps .bundle .yarn .pnp.* .husky *.egg-info __pycache__")})(/|$)`,
);
const LONG_AGO = new Date("2000-01-01");
const FILES_PER_TURN = 2000;

/** The tracked files that a set-up read. It is `all` where access times cannot tell. */
export type Inputs = string[] | "all";

export async function markUnread(top: string, files: string[]): Promise<void> {
  for (const [at, path] of files.entries()) {
    const stats = statOf(top, path);
    if (stats) lutimesSync(onDisk(top, path), LONG_AGO, stats.mtimeMs / 1000);
    if (at % FILES_PER_TURN === 0) await nextTurn();
  }
}

export async function readSinceMarked(top: string, files: string[]): Promise<string[]> {
  const read: string[] = [];
  for (const [at, path] of files.entries()) {
    if (wasRead(statOf(top, path))) read.push(path);
    if (at % FILES_PER_TURN === 0) await nextTurn();
  }
  return read;
}

/** It tries a copy, since a file system that clones files may record every read but that. */
export function recordsReads(folder: string): boolean {
  const probe = join(folder, "probe");
  writeFileSync(probe, "probe");
  lutimesSync(probe, LONG_AGO, new Date());
  copyFileSync(probe, `${probe}.copy`, constants.COPYFILE_FICLONE);
  return wasRead(statSync(probe));
}

export function onlyInstalled(made: string[]): boolean {
  return made.every((path) => DEPENDENCIES.test(path) || MANIFEST.test(path));
}

/** `top` is still as it was before the changes. */
export function affectsSetup(changes: Change[], inputs: Inputs, top: string): boolean {
  if (inputs === "all") return changes.length > 0;
  const read = new Set(inputs);
  // A new file counts if the set-up read a source file in its folder or below. For the top, only one directly in it.
  const sources = inputs.filter(
    (path) => !MANIFEST.test(path) && !/(^|\/)\.git(ignore|attributes|modules)$/.test(path),
  );
  const searched = new Set(sources.flatMap((path) => (path.includes("/") ? parentsOf(path).slice(1) : "")));
  const homeOf = (path: string): string => parentsOf(path).findLast((folder) => statOf(top, folder)) ?? "";
  // An empty file can be copied without being read, so it is taken for a new one.
  const isEmpty = (path: string): boolean => statOf(top, path)?.size === 0;
  return changes.some(
    ({ path, before }) =>
      MANIFEST.test(path) || read.has(path) || ((!before || isEmpty(path)) && searched.has(homeOf(path))),
  );
}

function wasRead(stats: { atimeMs: number } | undefined): boolean {
  return stats?.atimeMs !== LONG_AGO.getTime();
}
