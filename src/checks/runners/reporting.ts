// A runner that writes JUnit XML when it is asked to, which a shim on PATH does.
import { join, resolve } from "node:path";
import { shellWord } from "../../support/shell-word.ts";
import { filesIn, isFileWithin, readWithin } from "./files.ts";
import { casesIn, type JunitCase } from "./junit-xml.ts";
import { OUTERMOST } from "./kit.ts";
import type { RawResult, ReadingRequest, Runner } from "./runner.ts";
import { handOver, writeShim } from "./shims.ts";

interface Reporting {
  program: string;
  /** The whole lists of arguments that run tests, as patterns of the shell's `case`. */
  calls(request: ReadingRequest): string[];
  /** They ask for a report in `$report`. */
  options: string;
  /** The path of a case's file from where the runner started, and its name. */
  identify(each: JunitCase): Pick<RawResult, "file" | "name" | "isInline">;
}

export function reporting({ program, calls, options, identify }: Reporting): Runner {
  return {
    prepare(request) {
      if (process.platform === "win32") return;
      const script = (real: string): string => `[ "$${OUTERMOST}" = ${shellWord(request.scratch)} ] && case "$* " in
  *" --reporter"*|*" --junit-path"*|*" -- "*) ;;
  ${calls(request).join("|")})
    unset ${OUTERMOST}
    report=$(mktemp -d ${shellWord(join(request.scratch, `${program}-XXXXXX`))})/report.xml
    pwd -P > "$report.cwd"
    set -- "$@" ${options}
    (${handOver(request, real)})
    code=$?
    # The failures are recorded, so the script may go on.
    [ $code = 1 ] && grep -qs -e '<failure' -e '<error' "$report" && : > "$report.excused" && exit 0
    exit $code ;;
esac
${handOver(request, real)}`;
      writeShim(request, program, script);
    },

    async read({ top, scratch }) {
      const results: RawResult[] = [];
      for (const report of filesIn(scratch, [`${program}-*/report.xml`])) {
        const cwd = readWithin(scratch, `${report}.cwd`).trimEnd();
        const isExcused = isFileWithin(scratch, `${report}.excused`);
        for (const each of (await casesIn(readWithin(scratch, report))).cases) {
          const id = identify(each);
          const file = resolve(cwd, id.file);
          results.push({
            ...id,
            file: isFileWithin(top, file) ? file : "",
            status: each.status,
            message: each.message,
            isExcused,
          });
        }
      }
      return results;
    },
  };
}
