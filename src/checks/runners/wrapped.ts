// For a runner that is not a Node program: a shim changes its arguments and keeps its output in a log.
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { parseJson, valueAt } from "../../base/parse-json.ts";
import { tail } from "../../base/text.ts";
import type { TestId } from "../../proof/results.ts";
import { shellWord } from "../../support/shell-word.ts";
import { filesIn, readWithin } from "./files.ts";
import { writeModule } from "./inject.ts";
import type { Kit } from "./kit.ts";
import { CUT_SHORT, failureOf, type RawResult, type ReadingRequest, type Runner } from "./runner.ts";
import { writeShim } from "./shims.ts";

export interface Wrapping {
  program: string;
  /** Runs in the shim, as the kit does. It gives nothing for a command that runs no tests, and asks for just the `picked` ones. */
  adapt(args: string[], picked?: TestId[]): Adapted | undefined;
  parse(lines: string[], top: string, cwd: string): RawResult[];
}

export interface Adapted {
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** A line that tells of a failed test, or of code that does not compile. The script may then go on. */
  failure: RegExp;
  /** What to print for a line of the output. */
  show(line: string): string;
}

export function wrapped({ program, adapt, parse }: Wrapping): Required<Pick<Runner, "prepare" | "read">> {
  return {
    prepare(request: ReadingRequest) {
      writeShim(request, program, (real) => {
        const code = `(kit) => (${shim})(kit, ${JSON.stringify(program)}, ${JSON.stringify(real)}, ${adapt})`;
        const [node, script] = [process.execPath, writeModule(request, `${program}.cjs`, code)].map(shellWord);
        if (process.platform === "win32") return `${node} ${script} %*`;
        // A container may not have this Node. The tests then still run.
        return `[ -x ${node} ] || exec ${shellWord(real)} "$@"\nexec ${node} ${script} "$@"`;
      });
    },

    read({ top, scratch }: ReadingRequest) {
      return filesIn(join(scratch, program), ["*"]).flatMap((log) => {
        const lines = stripVTControlCharacters(readWithin(scratch, log)).trimEnd().split(/\r?\n/);
        const cwd = valueAt(parseJson(lines.shift() ?? ""), ["cwd"]);
        if (typeof cwd !== "string") return [];
        const ending = parseJson(lines.at(-1) ?? "");
        const exitCode = valueAt(ending, ["exitCode"]);
        const isExcused = valueAt(ending, ["isExcused"]) === true;
        if (exitCode !== undefined) lines.pop();
        const results = parse(lines, top, cwd);
        if (exitCode !== 0 && !(exitCode && results.some(({ status }) => status === "failed"))) {
          const lastWords = tail(lines.filter((line) => !line.startsWith("{")).join("\n"), 1400).trim();
          results.push(failureOf(cwd, lastWords || CUT_SHORT));
        }
        return results.map((result) => ({ ...result, isExcused }));
      });
    },
  };
}

function shim(kit: Kit, program: string, real: string, adapt: Wrapping["adapt"]): void {
  const { spawn }: typeof import("node:child_process") = kit.load("node:child_process");
  const { StringDecoder }: typeof import("node:string_decoder") = kit.load("node:string_decoder");
  const { stripVTControlCharacters: plain }: typeof import("node:util") = kit.load("node:util");
  const { fs, path } = kit;
  // A version manager may hand over to the first program of this name on PATH.
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  process.env.PATH = folders.filter((folder) => folder !== path.join(kit.scratch, "bin")).join(path.delimiter);

  const adapted = kit.isOutermost() ? adapt(process.argv.slice(2), kit.picked) : undefined;
  if (!adapted) {
    spawn(real, process.argv.slice(2), { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
    return;
  }

  kit.claim();
  if (kit.picked) kit.note({ picked: true });
  // Both streams go to one file, since two pipes would lose their order.
  fs.mkdirSync(path.join(kit.scratch, program), { recursive: true });
  const log = fs.openSync(kit.newFile(program), "a+");
  let position = fs.writeSync(log, `${JSON.stringify({ cwd: process.cwd() })}\n`);
  let unfinished = "";
  let hasFailed = false;
  const [buffer, decoder] = [Buffer.alloc(1 << 16), new StringDecoder()];
  const relay = (): void => {
    for (;;) {
      const length = fs.readSync(log, buffer, 0, buffer.length, position);
      if (length === 0) return;
      position += length;
      const lines = (unfinished + decoder.write(buffer.subarray(0, length))).split("\n");
      unfinished = lines.pop() ?? "";
      hasFailed ||= lines.some((line) => adapted.failure.test(plain(line)));
      process.stdout.write(lines.map(adapted.show).join(""));
    }
  };
  const timer = setInterval(relay, 100);
  // A reader that has gone, as `head` does, must not cost the results.
  process.stdout.on("error", () => {});
  const env = { ...process.env, ...adapted.env };
  spawn(real, adapted.args, { env, stdio: ["inherit", log, log] }).on("exit", (exitCode) => {
    clearInterval(timer);
    relay();
    process.stdout.write(unfinished);
    const isExcused = hasFailed && Boolean(exitCode);
    fs.writeSync(log, `\n${JSON.stringify({ exitCode, isExcused })}\n`);
    process.exitCode = isExcused ? 0 : (exitCode ?? 1);
  });
}
