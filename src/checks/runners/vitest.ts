// Vitest, through a reporter that is added to its arguments.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

/** A file, a suite or a test. Only a test has no `tasks`. */
interface Task {
  name: string;
  filepath: string;
  tasks?: Task[];
  fails?: boolean;
  result?: { state: string; errors?: unknown[] };
}

interface Vitest {
  config: { coverage: { thresholds?: unknown; reportOnFailure?: boolean } };
  runFiles?(files: { moduleId?: string; 1?: string }[], ...rest: unknown[]): unknown;
}

export const vitest: Runner = { preload, modules: { "vitest-reporter.mjs": reporter } };

function preload(kit: Kit): void {
  const has = (option: RegExp): boolean => process.argv.some((word) => option.test(word));
  if (!/\/vitest\/vitest\.mjs$/.test(kit.program)) return;
  if (has(/^(-[vh]|--(version|help|clearCache))$/) || /^(bench|list|init)$/.test(process.argv[2] ?? "")) return;
  if (/^(watch|dev)$/.test(process.argv[2] ?? "")) process.argv[2] = "run";
  const added = ["--run", "--bail=0", `--reporter=${kit.path.join(kit.scratch, "vitest-reporter.mjs")}`];
  if (!has(/^--reporter/)) added.push("--reporter=default");
  // It refuses an option that is given twice.
  if (kit.hasOnly && !has(/^--pass-?with-?no-?tests/i)) added.push("--passWithNoTests");
  kit.changeOptions(/^(-w|--(bail|watch|run)(=.*)?)$/, added);
  kit.beginFolder();
}

function reporter(kit: Kit) {
  const messageOf = (errors: unknown[] = []): string => errors.map(kit.messageOf).join("\n");

  const record = (task: Task, names: string[], where: { file: string; isInline?: true }): void => {
    const { state, errors } = task.result ?? {};
    for (const child of task.tasks ?? []) record(child, [...names, child.name], where);
    if (task.tasks && !(state === "fail" && errors?.length)) return;
    const status = state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped";
    kit.note({ test: { ...where, name: names.join(" > "), status, message: messageOf(errors) } });
  };

  const isUnfinished = ({ result, tasks = [] }: Task): boolean =>
    /^(run|queued)$/.test(result?.state ?? "") || tasks.some(isUnfinished);

  let hasEnded = false;
  const end = (files: Task[] = [], errors: { VITEST_TEST_PATH?: string }[] = []): void => {
    if (hasEnded) return;
    hasEnded = true;
    for (const task of files) {
      const file = task.filepath;
      const isInline = kit.fs.existsSync(file) && kit.fs.readFileSync(file, "utf8").includes(".meta.vitest");
      record(task, [], { file, ...(isInline && { isInline }) });
      if (isUnfinished(task)) kit.note({ test: { file, name: "", status: "failed", message: messageOf(errors) } });
    }
    if (!files.some(isUnfinished)) {
      // Before the unhandled errors, which excuse nothing.
      kit.excuse();
      for (const error of errors) {
        const file = error.VITEST_TEST_PATH ?? process.cwd();
        kit.note({ test: { file, name: "", status: "failed", message: kit.messageOf(error) } });
      }
    }
    kit.note({ ended: true });
  };

  return class {
    /** Names of files among the arguments would add to those that the script gives, so the list itself is cut. */
    onInit(vitest: Vitest): void {
      const { runFiles } = vitest;
      // Otherwise one red test keeps it from checking its thresholds.
      vitest.config.coverage.reportOnFailure = true;
      if (!kit.hasOnly || !runFiles) return;
      vitest.runFiles = (files, ...rest) => {
        const kept = files.filter((file) => kit.keeps(file.moduleId ?? file[1] ?? ""));
        if (kept.length < files.length) vitest.config.coverage.thresholds = undefined;
        return runFiles.call(vitest, kept, ...rest);
      };
    }

    /** Up to Vitest 3. */
    onFinished = end;

    onTestRunEnd(modules: { task: Task }[], errors: []): void {
      end(
        modules.map(({ task }) => task),
        errors,
      );
    }
  };
}
