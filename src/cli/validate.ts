// `stepgate validate`.
import { quote } from "../base/text.ts";
import type { Plan } from "../engine/plan.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { messageOf } from "../support/errors.ts";
import { resolvePath } from "../support/settings.ts";
import { InvalidDocument, type Located } from "../workflow/problems.ts";
import { isProjectFile, type Names, readProjectFile } from "../workflow/project-file.ts";
import { EXIT } from "./main.ts";
import { print, printJson } from "./terminal.ts";

interface Verdict {
  file: string;
  valid: boolean;
  errors: Partial<Located>[];
  warnings: Located[];
  plan?: Plan;
  /** Of a project file. */
  names?: Names;
}

export async function validateFiles(runtime: Runtime, files: string[], json: boolean): Promise<void> {
  const verdicts: Verdict[] = [];
  for (const file of files) verdicts.push(await verdictOn(runtime, file));
  if (json) printJson(verdicts);
  else verdicts.forEach(printVerdict);
  if (verdicts.some(({ valid }) => !valid)) process.exitCode = EXIT.refused;
}

async function verdictOn(runtime: Runtime, file: string): Promise<Verdict> {
  try {
    if (isProjectFile(file)) {
      const names = await readProjectFile(resolvePath(file, runtime.settings));
      return { file, valid: true, errors: [], warnings: [], names };
    }
    const { plan, warnings, faults = [] } = await runtime.validate({ path: file });
    return { file, valid: faults.length === 0, errors: faults, warnings, plan: faults.length === 0 ? plan : undefined };
  } catch (error) {
    const errors = error instanceof InvalidDocument ? error.problems : [{ message: messageOf(error) }];
    return { file, valid: false, errors, warnings: [] };
  }
}

/** `file:line:column:`, which editors and terminals turn into a link. */
function printVerdict({ file, errors, warnings, plan, names }: Verdict): void {
  const at = ({ line, column }: Partial<Located>): string => (line ? `${file}:${line}:${column}` : file);
  for (const error of errors) print(`${at(error)}: ${error.message}`);
  for (const warning of warnings) print(`${at(warning)}: warning: ${warning.message}`);
  if (names) print(`${file} is valid.`);
  if (!plan) return;
  const { name, kind, steps } = plan;
  print(`${file}: ${quote(name)} is valid, with ${steps.length} ${steps.length === 1 ? kind.slice(0, -1) : kind}.`);
}
