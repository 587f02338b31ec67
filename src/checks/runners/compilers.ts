// The files that Maven, Gradle or .NET could not compile. They are in no report, and a red test would explain the exit code.
import { isAbsolute } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isFileWithin } from "./files.ts";
import { failureOf, type RawResult } from "./runner.ts";

const FILE = String.raw`(\S.{0,1000}?\.(?:java|kt|cs|fs|vb))`;
const ERRORS = [
  String.raw`\[ERROR\] (?:file://)?${FILE}:(?:\[\d|\d| \(\d)`, // Maven
  String.raw`${FILE}:\d+: error: `, // javac
  `e: (?:file://)?${FILE}:`, // kotlinc
  String.raw`${FILE}\([\d,]+\): error `, // MSBuild
].map((start) => new RegExp(`^${start}.*`, "gm"));

export function compileErrorsIn(output: string, top: string): RawResult[] {
  const text = stripVTControlCharacters(output);
  return ERRORS.flatMap((error) => [...text.matchAll(error)])
    .filter(([, file = ""]) => isAbsolute(file) && isFileWithin(top, file))
    .map(([line, file = ""]) => failureOf(file, line));
}
