// `cargo test`, from its text, which is all that stable Rust gives. Cargo's JSON says which source each binary has.
import { basename, dirname } from "node:path";
import { parseJson, valueAt } from "../../base/parse-json.ts";
import { tail } from "../../base/text.ts";
import type { TestId } from "../../proof/results.ts";
import { CUT_SHORT, failureOf, type RawResult } from "./runner.ts";
import { RustSources, type Target } from "./rust-sources.ts";
import { type Adapted, wrapped } from "./wrapped.ts";

const RESULT = /^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)$/;
const DOCTEST = /^(.+?) - (.*?) ?\(line \d+\)$/;

/** What one binary printed, or one crate's doctests. */
interface Section {
  target: Target;
  isDoc: boolean;
  lines: string[];
}

export const cargo = wrapped({ program: "cargo", adapt, parse });

function adapt(given: string[], picked?: TestId[]): Adapted | undefined {
  const command = given.findIndex(
    (word, at) => !/^[-+]/.test(word) && !/^(--color|--config|-[ZC])$/.test(given[at - 1] ?? ""),
  );
  if (!/^(t|test)$/.test(given[command] ?? "")) return undefined;
  if (given.some((word) => /^(-h|--(help|no-run|list|message-format.*|format.*))$/.test(word))) return undefined;
  // Quiet output has no names, and what tests print would break into the lines that do.
  const kept = (words: string[]): string[] =>
    words.filter((word) => !/^(-q|--(quiet|no-?capture|no-fail-fast))$/.test(word));
  const added = ["--no-fail-fast", "--message-format=json-render-diagnostics"];
  // A filter is any part of a name. With no filter, every test would run.
  const filters = picked?.flatMap(({ name }) => /^\w\S*/.exec(name) ?? []).concat("no_such_test");
  const picking = filters ? [...(given.includes("--") ? [] : ["--"]), ...filters] : [];
  return {
    args: [...kept(given.slice(0, command + 1)), ...added, ...kept(given.slice(command + 1)), ...picking],
    env: { CARGO_TERM_QUIET: "false", RUST_TEST_NOCAPTURE: "0" },
    failure: /^(test result: FAILED|error: could not compile)/,
    show: (line) => (line.startsWith('{"reason":') ? "" : `${line}\n`),
  };
}

function parse(lines: string[], top: string, cwd: string): RawResult[] {
  const binaries = new Map<string, Target>();
  const libraries = new Map<string, Target>();
  const sections: Section[] = [];
  const building: string[] = [];
  for (const line of lines) {
    if (line.startsWith('{"reason":') && sections.length === 0) {
      const artifact = parseJson(line);
      const text = (...keys: string[]): string => String(valueAt(artifact, keys) ?? "");
      const kind = text("target", "kind", "0");
      const target = { folder: dirname(text("manifest_path")), root: text("target", "src_path"), kind };
      if (text("executable")) binaries.set(basename(text("executable")), target);
      if (/lib|proc-macro/.test(kind) && target.root.startsWith(top)) {
        libraries.set(text("target", "name").replaceAll("-", "_"), target);
      }
      continue;
    }
    // A binary that was cut short may have left its last line open.
    const binary = / {3}Running .*[\\/]([\w-]+-[0-9a-f]{16}(?:\.\w+)?)\b/.exec(line)?.[1];
    const library = / {3}Doc-tests (\S+)$/.exec(line)?.[1]?.replaceAll("-", "_");
    const target = binaries.get(binary ?? "") ?? libraries.get(library ?? "");
    if (target) sections.push({ target, isDoc: !binary, lines: [] });
    else (sections.at(-1)?.lines ?? building).push(line);
  }
  const sources = new RustSources(top);
  return unbuilt(building, sources, cwd).concat(sections.flatMap((section) => resultsOf(section, sources)));
}

/** Cargo stops at the first target that does not compile, whichever that is, so the whole package has failed. */
function unbuilt(lines: string[], sources: RustSources, cwd: string): RawResult[] {
  const text = lines.join("\n");
  const names = Array.from(text.matchAll(/^error: could not compile `([^`]+)`/gm), ([, name = ""]) => name);
  const folders = new Set(names.map((name) => sources.folderOfPackage(name) ?? cwd));
  return [...folders].map((folder) => failureOf(folder, text.slice(text.search(/^error/m))));
}

function resultsOf({ target, isDoc, lines }: Section, sources: RustSources): RawResult[] {
  const statuses = new Map<string, RawResult["status"]>();
  const messages = new Map<string, string>();
  /** How many runs have begun and not ended. A test may print a run of its own, which is passed over. */
  let depth = 0;
  let awaited: string | undefined;
  let explained: string | undefined;
  for (const line of lines) {
    if (/(^|\.\.\. )running \d+ tests?$/.test(line)) depth++;
    if (line.startsWith("test result: ") && depth > 0) depth--;
    if (depth === 0 || line === "failures:") explained = undefined;
    if (depth !== 1) continue;
    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (heading) explained = heading;
    else if (explained) messages.set(explained, `${messages.get(explained) ?? ""}${line}\n`);
    else {
      // On one thread, what a test's child process prints comes between the name and the result.
      const [, name = awaited, rest = line] = RESULT.exec(line) ?? [];
      const status = /^ignored\b/.test(rest)
        ? "skipped"
        : /FAILED$/.test(rest)
          ? "failed"
          : /ok$/.test(rest) && "passed";
      if (name && status) statuses.set(name, status);
      awaited = status ? undefined : name;
    }
  }

  const results = Array.from(statuses, ([name, status]): RawResult => {
    const message = assertionFirst(messages.get(name) ?? "");
    if (!isDoc) return { ...sources.placeOfTest(target, name), name, status, message };
    const [, path = "", item = name] = DOCTEST.exec(name) ?? [];
    return {
      file: sources.fileOfDoctest(target, path),
      name: `${item} (doctest)`.trim(),
      status,
      message,
      isInline: true,
    };
  });
  const hasFailed = lines.some((line) => /^error: (doc)?test failed/.test(line));
  if (depth === 0 && (!hasFailed || results.some(({ status }) => status === "failed"))) return results;
  const lastWords = lines.filter((line) => !/^(test .* \.\.\. \w+|running \d+ tests?|)$/.test(line)).join("\n");
  const message = `${depth > 0 ? CUT_SHORT : ""}\n${tail(lastWords, 1400)}`;
  return results.concat(failureOf(target.kind === "test" ? target.root : target.folder, message));
}

/** What the test printed before its panic goes last. The number of its thread differs with each run. */
function assertionFirst(output: string): string {
  const text = output.replace(/^note: run with `RUST_BACKTRACE.*\n/gm, "");
  const panic = /^thread '.*' (?:\(\d+\) )?panicked at (.*?):?\n/m.exec(text);
  if (!panic) return text;
  return `${text.slice(panic.index + panic[0].length).trim()}\n  at ${panic[1]}\n${text.slice(0, panic.index).trim()}`;
}
