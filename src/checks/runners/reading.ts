// Reads each test's result from one run of a project's command, with no change to the project.
import type { Stream } from "../../process/command.ts";
import type { TestResult } from "../../proof/results.ts";
import { inject } from "./inject.ts";
import { readJournals } from "./journals.ts";
import { OUTERMOST } from "./kit.ts";
import { RUNNERS } from "./registry.ts";
import type { ReadingRequest } from "./runner.ts";
import { keepInVariable } from "./shims.ts";
import { tidier } from "./tidy.ts";

export type { ReadingRequest };

export interface Reading {
  /** The whole environment to run the command with. */
  env: NodeJS.ProcessEnv;
  onOutput(chunk: string, stream: Stream): void;
  /** `isPartial` says that a runner left files out, as `only` asked. */
  finish(): Promise<{ tests: TestResult[]; isPartial: boolean }>;
}

export function startReading(given: ReadingRequest): Reading {
  // Under a test of node:test's, the context would make each Node process take itself for a test file.
  const { NODE_TEST_CONTEXT: _, ...env } = given.env;
  const request = { ...given, env: { ...env, [OUTERMOST]: given.scratch } };
  const value = inject(request, RUNNERS);
  keepInVariable(request, { variable: "NODE_OPTIONS", value, separator: " ", programs: ["node"] });
  for (const runner of RUNNERS) runner.prepare?.(request);
  return {
    env: request.env,
    onOutput() {},
    async finish() {
      const { results, isPartial } = readJournals(request.scratch);
      const known = results.concat((await Promise.all(RUNNERS.map((runner) => runner.read?.(request) ?? []))).flat());
      return { tests: known.map(tidier(request)), isPartial };
    },
  };
}
