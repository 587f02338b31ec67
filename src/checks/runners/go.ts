// `go test`, through the events of `-json`.
import { dirname, join, posix } from "node:path";
import { isJsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import type { TestId } from "../../proof/results.ts";
import { filesIn, readWithin } from "./files.ts";
import { CUT_SHORT, failureOf, type RawResult, type Runner } from "./runner.ts";
import { type Adapted, wrapped } from "./wrapped.ts";

const STATUSES = new Map<unknown, RawResult["status"]>([
  ["pass", "passed"],
  ["fail", "failed"],
  ["skip", "skipped"],
]);
const FRAMING = /^\s*(=== [A-Z]+ |--- [A-Z]+: |(PASS|FAIL)$|(FAIL|ok {2})\t)/;

interface Package {
  results: Omit<RawResult, "file">[];
  /** By test, until it ends. The package's own is under the empty name. */
  output: Map<string, string>;
  status?: RawResult["status"];
  /** Its binary printed its last word, PASS or FAIL. */
  hasFinished?: boolean;
  failedBuild?: string;
}

const shimmed = wrapped({ program: "go", adapt, parse });

export const go: Runner = {
  read: shimmed.read,
  prepare(request) {
    // Also for a `go` that is named by its path, and so passes the shim by.
    request.env.GOFLAGS = `${request.env.GOFLAGS ?? ""} -count=1`.trim();
    shimmed.prepare(request);
  },
};

function adapt(given: string[], picked?: TestId[]): Adapted | undefined {
  // `-C folder` must stay first, on either side of the command.
  const start = /^(-C\0[^\0]*\0|-C=[^\0]*\0)?test(\0-C[\0=][^\0]*)?(?=\0|$)/.exec(given.join("\0"))?.[0].split("\0");
  const has = (flag: RegExp): boolean => given.some((word) => flag.test(word));
  if (!start || has(/^--?(c|n|h|help|list(=.*)?)$/)) return undefined;
  const [wantsJson, isVerbose] = [has(/^--?json$/), has(/^--?v$/)];
  const rest = given.slice(start.length).filter((word) => !/^--?failfast(=.*)?$/.test(word));
  const names = picked?.flatMap(({ name }) => /^\p{ID_Continue}+(?=\/|$)/u.exec(name) ?? []);
  const picking = names ? [`-run=^(${[...new Set(names)].join("|")})$`] : [];
  const held = new Map<string, string>();
  return {
    args: [...start, "-json", "-count=1", "-failfast=false", ...picking, ...rest],
    failure: /^\{.*"Action":"fail",.*"Test":|(^|"Output":")FAIL(\t|\\t)\S+ \[\w+ failed\]/,
    show(line) {
      if (wantsJson || !/^\{".*\}\r?$/.test(line)) return `${line}\n`;
      const { Action, Package, Test, Output = "" } = JSON.parse(line);
      if (isVerbose) return Output;
      // As without -json, a test's output is printed only if it does not pass.
      const key = `${Package} ${Test}`;
      const text = (held.get(key) ?? "") + (Output.startsWith("=== ") ? "" : Output);
      if (Test && !/^(pass|fail|skip)$/.test(Action) && !/^panic: /m.test(text)) held.set(key, text);
      else held.delete(key);
      return held.has(key) || (Test && /^(pass|skip)$/.test(Action)) || text === "PASS\n" ? "" : text;
    },
  };
}

function parse(lines: string[], top: string): RawResult[] {
  const packages = new Map<string, Package>();
  const builds = new Map<unknown, string>();
  const packageOf = (name: string): Package => {
    const found = packages.get(name) ?? { results: [], output: new Map() };
    packages.set(name, found);
    return found;
  };
  // Before Go 1.24, what the compiler says is no event.
  let plain = "";
  for (const line of lines) {
    const event = parseJson(line) ?? null;
    if (!isJsonObject(event)) {
      const unbuilt = /^FAIL\t(\S+) \[\w+ failed\]/.exec(line)?.[1];
      if (unbuilt) packageOf(unbuilt).status = "failed";
      else plain += `${line}\n`;
      continue;
    }
    const output = typeof event.Output === "string" ? event.Output : "";
    if (event.ImportPath) builds.set(event.ImportPath, (builds.get(event.ImportPath) ?? "") + output);
    if (typeof event.Package !== "string") continue;
    const found = packageOf(event.Package);
    const name = typeof event.Test === "string" ? event.Test : "";
    const status = STATUSES.get(event.Action);
    if (!name && /^(PASS|FAIL)\n$/.test(output)) found.hasFinished = true;
    if (!FRAMING.test(output.trimEnd())) found.output.set(name, (found.output.get(name) ?? "") + output);
    if (status && name) {
      found.results.push({ name, status, message: found.output.get(name) });
      found.output.delete(name);
    } else if (status) {
      found.status = status;
      found.failedBuild = builds.get(event.FailedBuild);
    }
  }
  const folderOf = folderFinder(top);
  return [...packages].flatMap(([name, found]) => resultsOf(found, top, folderOf(name), plain));
}

function resultsOf(found: Package, top: string, folder: string, plain: string): RawResult[] {
  const declared = new Map<string | undefined, string>();
  for (const file of filesIn(folder, ["*_test.go"])) {
    for (const [, name] of readWithin(top, file).matchAll(/^func\s+([^\s(]+)/gm)) declared.set(name, file);
  }
  const results = found.results.map((test) => ({ ...test, file: declared.get(test.name.split("/")[0]) ?? folder }));
  const failure = results.findLast(({ status }) => status === "failed");
  const isExplained = found.status === "failed" ? found.hasFinished && failure : found.hasFinished || !declared.size;
  if (isExplained || found.status === "skipped") return results;
  const message = found.failedBuild || [...found.output.values()].join("").trim() || failure?.message || plain.trim();
  return results.concat(failureOf(folder, message || CUT_SHORT));
}

/** A package's import path is its module's, and then its folders. */
function folderFinder(top: string): (importPath: string) => string {
  const modules = new Map<string | undefined, string>();
  for (const file of filesIn(top, ["**/go.mod", "!**/testdata/**"])) {
    modules.set(/^module\s+"?([^\s"]+)/m.exec(readWithin(top, file))?.[1], dirname(file));
  }
  return (importPath) => {
    for (let path = importPath; path !== posix.dirname(path); path = posix.dirname(path)) {
      const folder = modules.get(path);
      if (folder) return join(folder, importPath.slice(path.length));
    }
    return top;
  };
}
