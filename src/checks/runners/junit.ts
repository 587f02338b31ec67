// Results from the JUnit XML files that a project names.
import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { filesIn, isFileWithin, readWithin } from "./files.ts";
import { casesIn, type JunitCase } from "./junit-xml.ts";
import { failureOf, type RawResult, type ReadingRequest } from "./runner.ts";

const CLASS_FILES = "**/*.{java,kt,scala,groovy}";

/** Call it before the command: a report that the command does not write tells nothing of this run. */
export function watchJunit({ top, folder, junit = [] }: ReadingRequest): (known: RawResult[]) => Promise<RawResult[]> {
  const cwd = join(top, folder);
  const reports = (): string[] => filesIn(cwd, junit).filter((file) => isFileWithin(top, file));
  const versionOf = (file: string): string => `${file} ${statSync(file, { bigint: true }).ctimeNs}`;
  const stale = new Set(reports().map(versionOf));

  return async (known) => {
    const fresh = reports().filter((file) => !stale.has(versionOf(file)));
    if (fresh.length === 0) return [];
    const knownNames = new Set(known.flatMap(({ name }) => [name, name.split(/ > |::/).at(-1) ?? ""].map(lettersOf)));
    const classFiles = byClassName(filesIn(cwd, [CLASS_FILES]));
    const results: RawResult[] = [];
    for (const report of fresh) {
      const { cases, isWhole } = await casesIn(readWithin(top, report));
      // A known runner wrote this one. Reporters differ in how they join names, and in what they call a broken file.
      if (cases.filter(({ name }) => knownNames.has(lettersOf(name))).length * 2 > cases.length) continue;
      const files = new Map<string, string>();
      for (const each of cases) {
        const key = `${each.file}\0${each.classname}`;
        const file = files.get(key) ?? classFileOf(each, report, classFiles) ?? namedFileOf(each, top, cwd) ?? "";
        files.set(key, file);
        results.push({ file, name: nameOf(each), status: each.status, message: each.message });
      }
      if (!isWhole) results.push(failureOf(cwd, `${report} is not well-formed XML.`));
    }
    return results;
  };
}

const lettersOf = (name: string): string => name.replace(/[^\p{L}\p{N}]/gu, "");

function nameOf({ classname, name }: JunitCase): string {
  return classname && classname !== name ? `${classname} > ${name}` : name || "(no name)";
}

export function byClassName(files: string[]): Map<string, string[]> {
  const classes = new Map<string, string[]>();
  for (const file of files) {
    const name = basename(file).replace(/\.\w+$/, "");
    classes.set(name, [...(classes.get(name) ?? []), file]);
  }
  return classes;
}

/** Maven and Gradle give only a class. Where two modules have it, it is that of the module which holds the report. */
function classFileOf({ classname }: JunitCase, report: string, classes: Map<string, string[]>): string | undefined {
  const parts = classname.replace(/\$.*/, "").split(".");
  const files = classes.get(parts.at(-1) ?? "")?.filter((file) => file.includes(`/${parts.join("/")}.`)) ?? [];
  return files.find((file) => report.startsWith(file.slice(0, file.lastIndexOf("/src/") + 1))) ?? files[0];
}

function namedFileOf({ file, classname }: JunitCase, top: string, cwd: string): string | undefined {
  // Pest puts the name after the file.
  const paths = [file.replace(/::.*/s, ""), classname].flatMap((path) => [resolve(cwd, path), resolve(top, path)]);
  return paths.find((path) => isFileWithin(top, path));
}
