// `deno test`. A task starts Deno without looking at PATH, but passes more arguments on to its last command.
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { valueAt } from "../../base/parse-json.ts";
import { readWithin } from "./files.ts";
import { reporting } from "./reporting.ts";
import type { ReadingRequest } from "./runner.ts";

const ENDS_IN_TESTS = /(^|&& *)(\w+=\S* +)*deno test\b(?!.* --(junit-path|reporter| ))[^&|;<>]*$/;
/** An example in a comment is named after its lines, which move with every edit. */
const LINES = /[#$]\d+-\d+\.\w+$/;

export const deno = reporting({
  program: "deno",
  calls: (request) => ['"test "*', ...(isTaskPlain(request) ? ['"task test "'] : [])],
  options: '--junit-path="$report"',
  identify: ({ classname, name }) =>
    LINES.test(classname)
      ? { file: classname.replace(LINES, ""), name: "(example)", isInline: true }
      : { file: classname, name },
});

function isTaskPlain({ top, folder }: ReadingRequest): boolean {
  const text = ["deno.json", "deno.jsonc"].map((file) => readWithin(top, join(top, folder, file))).find(Boolean);
  const task = valueAt(parse(text ?? ""), ["tasks", "test"]);
  return ENDS_IN_TESTS.test(String(valueAt(task, ["command"]) ?? task));
}
