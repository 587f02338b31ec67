// Jest, through a reporter that is added to its arguments.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

interface JestCase {
  ancestorTitles: string[];
  title: string;
  status: string;
  failing?: boolean;
  failureMessages: string[];
}

interface JestFile {
  testResults: JestCase[];
  testExecError?: unknown;
  failureMessage?: string;
}

interface Environment {
  handleTestEvent?(
    event: { name: string; test?: { failing?: boolean; errors: unknown[]; status: string } },
    state: unknown,
  ): unknown;
}

export const jest: Runner = {
  preload,
  modules: { "jest-reporter.cjs": reporter, "jest-filter.cjs": filter, "jest-failing.cjs": skipFailing },
};

function preload(kit: Kit): void {
  const has = (option: RegExp): boolean => process.argv.some((word) => option.test(word));
  if (!/\/jest(-cli)?\/bin\/jest\.js$/.test(kit.program)) return;
  if (has(/^(-[vh]|--(version|help|init|listTests|showConfig|clearCache))$/)) return;
  const added = ["--bail=0", "--watchAll=false", `--reporters=${kit.path.join(kit.scratch, "jest-reporter.cjs")}`];
  if (!has(/^--reporters/)) added.push("--reporters=default");
  // Some of the files cannot reach a threshold of coverage.
  const isFiltered = kit.hasOnly && !has(/^--filter/);
  const filtering = [`--filter=${kit.path.join(kit.scratch, "jest-filter.cjs")}`, "--passWithNoTests"];
  if (isFiltered) added.push(...filtering, "--coverageThreshold={}");
  kit.changeOptions(/^(-b|--(bail|watch|watchAll|watch-all)(=.*)?)$/, added);
  kit.beginFolder();
  // Workers are started with this process's options for Node.
  const inEach = kit.path.join(kit.scratch, "jest-failing.cjs");
  process.execArgv.push(`--require=${inEach}`);
  kit.load(inEach);
}

/** Before Jest 30, only a test's environment hears that it is `test.failing`, and its result says that it passed. */
function skipFailing(kit: Kit): void {
  kit.onLoad(/\/jest-circus\/runner\.js$/, (module) => {
    const run = module.exports;
    module.exports = (globalConfig: unknown, config: unknown, environment: Environment, ...rest: unknown[]) => {
      const own = environment.handleTestEvent?.bind(environment);
      environment.handleTestEvent = (event, state) => {
        const { name, test } = event;
        if (name === "test_done" && test?.failing && test.errors.length === 0) test.status = "skip";
        return own?.(event, state);
      };
      return run(globalConfig, config, environment, ...rest);
    };
  });
}

function filter(kit: Kit) {
  // Jest 30 wants paths, and older ones want objects. Each passes over the other kind.
  return (files: string[]) => ({ filtered: files.filter(kit.keeps).flatMap((test) => [test, { test }]) });
}

function reporter(kit: Kit) {
  const record = (file: string, { ancestorTitles, title, status, failing, failureMessages }: JestCase): void => {
    const result = status === "failed" || (status === "passed" && !failing) ? status : "skipped";
    const name = [...ancestorTitles, title].join(" > ");
    kit.note({ test: { file, name, status: result, message: failureMessages.join("\n") } });
  };

  // The results so far of each file that has not ended. They are recorded only if it never does.
  const unlisted = new Map<string, JestCase[]>();
  const recordUnlisted = (file: string): void => {
    for (const test of unlisted.get(file) ?? []) record(file, test);
  };
  process.on("exit", () => {
    for (const file of unlisted.keys()) recordUnlisted(file);
  });

  return class {
    onTestCaseResult({ path }: { path: string }, test: JestCase & { invocations?: number }): void {
      const tests = unlisted.get(path) ?? [];
      if ((test.invocations ?? 1) > 1 && tests.at(-1)?.title === test.title) tests.pop();
      tests.push(test);
      unlisted.set(path, tests);
    }

    onTestFileResult({ path }: { path: string }, { testResults, testExecError, failureMessage }: JestFile): void {
      unlisted.delete(path);
      for (const test of testResults) record(path, test);
      if (!testExecError) return;
      const message = failureMessage?.split("Test suite failed to run").at(-1) ?? kit.messageOf(testExecError);
      kit.note({ test: { file: path, name: "", status: "failed", message } });
    }

    onRunComplete(): void {
      kit.note({ ended: true });
      kit.excuse();
    }
  };
}
