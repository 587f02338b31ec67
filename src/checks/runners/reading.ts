// Reads each test's result from one run of a project's command, with no change to the project.
import { sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Stream } from "../../process/command.ts";
import { complaintsIn } from "../../proof/complaints.ts";
import type { TestResult } from "../../proof/results.ts";
import { compileErrorsIn } from "./compilers.ts";
import { inject } from "./inject.ts";
import { readJournals } from "./journals.ts";
import { watchJunit } from "./junit.ts";
import { OUTERMOST } from "./kit.ts";
import { RUNNERS } from "./registry.ts";
import type { RawResult, ReadingRequest } from "./runner.ts";
import { keepInVariable } from "./shims.ts";
import { readTap } from "./tap.ts";
import { tidier } from "./tidy.ts";

const KEPT_CHARACTERS = 64 * 1024 * 1024;

export interface Reading {
  /** The whole environment to run the command with. */
  env: NodeJS.ProcessEnv;
  onOutput(chunk: string, stream: Stream): void;
  finish(): Promise<Findings>;
}

export interface Findings {
  tests: TestResult[];
  /** A runner left files out, as `only` asked. */
  isPartial: boolean;
  /** A runner left tests out, as `picked` asked. */
  isPicked: boolean;
  /** No failed test explains a failing exit code of the command, since the runner of each was made to exit with 0. */
  isExitOwn: boolean;
  complaints: string[];
}

export function startReading(given: ReadingRequest): Reading {
  // Under a test of node:test's, the context would make each Node process take itself for a test file.
  const { NODE_TEST_CONTEXT: _, ...env } = given.env;
  const request = { ...given, env: { ...env, [OUTERMOST]: given.scratch } };
  const value = inject(request, RUNNERS);
  keepInVariable(request, { variable: "NODE_OPTIONS", value, separator: " ", programs: ["node"] });
  for (const runner of RUNNERS) runner.prepare?.(request);
  const readJunit = watchJunit(request);
  const output = { stdout: "", stderr: "" };
  return {
    env: request.env,
    onOutput(chunk, stream) {
      if (output[stream].length < KEPT_CHARACTERS) output[stream] += chunk;
    },
    async finish() {
      const { results, isPartial, isPicked } = readJournals(request.scratch);
      const known = results.concat((await Promise.all(RUNNERS.map((runner) => runner.read?.(request) ?? []))).flat());
      const tests = known.concat(await readJunit(known));
      // node:test prints TAP of its own, even for the files that it left out.
      const found: RawResult[] = tests.length > 0 || isPartial ? tests : await readTap(output.stdout, request);
      const isExitOwn = found.every(({ status, isExcused }) => status !== "failed" || isExcused);
      const printed = `${output.stdout}\n${output.stderr}`;
      const uncompiled = isExitOwn ? [] : compileErrorsIn(printed, request.top);
      const complaints = complaintsIn(stripVTControlCharacters(printed).replaceAll(`${request.top}${sep}`, ""));
      const tidied = found.concat(uncompiled).map(tidier(request));
      return { tests: withEachFileFailedOnce(tidied), isPartial, isPicked, isExitOwn, complaints };
    },
  };
}

/** A runner may tell of a broken file for each way in which it tried to load it. */
function withEachFileFailedOnce(tests: TestResult[]): TestResult[] {
  const failed = new Set<string>();
  return tests.filter(({ file, name }) => name !== "" || (!failed.has(file) && failed.add(file)));
}
