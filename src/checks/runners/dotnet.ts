// `dotnet test` with VSTest. MSBuild takes variables for properties, and these ask for a TRX report.
import { join } from "node:path";
import { filesIn, readWithin } from "./files.ts";
import { byClassName } from "./junit.ts";
import type { RawResult, ReadingRequest, Runner } from "./runner.ts";

const STATUSES: Record<string, RawResult["status"]> = {
  Passed: "passed",
  NotExecuted: "skipped",
  Inconclusive: "skipped",
};

interface TrxResult {
  name: string;
  status: RawResult["status"];
  message: string;
  className: string;
  assembly: string;
}

export const dotnet: Runner = {
  prepare({ env, scratch }) {
    Object.assign(env, { VSTestLogger: "trx", VSTestResultsDirectory: join(scratch, "dotnet") });
  },
  read,
};

async function read({ top, scratch }: ReadingRequest): Promise<RawResult[]> {
  const reports = filesIn(join(scratch, "dotnet"), ["*.trx"]);
  if (reports.length === 0) return [];
  const sources = byClassName(filesIn(top, ["**/*.{cs,fs,vb}"]));
  const results = (await Promise.all(reports.map((report) => resultsIn(readWithin(scratch, report))))).flat();
  // A project with several frameworks has each test once for each, and they end in any order.
  results.sort((one, other) => one.assembly.localeCompare(other.assembly));
  return results.map(({ name, status, message, className, assembly }) => {
    const project = assembly.replaceAll("\\", "/").replace(/\/bin\/(?!.*\/bin\/).*/, "/");
    const files = sources.get(className.replace(/\+.*/, "").split(".").at(-1) ?? "") ?? [];
    const own = name.startsWith(`${className}.`) ? name.slice(className.length + 1) : name;
    return {
      file: files.find((file) => file.startsWith(project)) ?? "",
      name: `${className} > ${own}`,
      status,
      message,
    };
  });
}

/** A report that is not whole gives none, which leaves the exit code. */
async function resultsIn(xml: string): Promise<TrxResult[]> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const results: (Pick<TrxResult, "name" | "status" | "message"> & { testId: string })[] = [];
  const methods = new Map<string, Pick<TrxResult, "className" | "assembly">>();
  const open: string[] = [];
  let id = "";
  parser.on("opentag", ({ name: tag, attributes }) => {
    const { testId = "", testName = "", outcome = "", className = "", codeBase = "" } = attributes;
    open.push(tag);
    if (tag === "UnitTestResult")
      results.push({ testId, name: testName, status: STATUSES[outcome] ?? "failed", message: "" });
    if (tag === "UnitTest") id = attributes.id ?? "";
    if (tag === "TestMethod") methods.set(id, { className, assembly: codeBase });
  });
  parser.on("text", (text) => {
    const last = results.at(-1);
    if (last && open.includes("UnitTestResult") && open.at(-2) === "ErrorInfo") last.message += `${text}\n`;
  });
  parser.on("closetag", () => open.pop());
  try {
    parser.write(xml).close();
  } catch {
    return [];
  }
  return results.map(({ testId, ...result }) => ({ className: "", assembly: "", ...methods.get(testId), ...result }));
}
