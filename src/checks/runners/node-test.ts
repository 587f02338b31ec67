// node:test, read in each test file's own process. A reporter would clash with one that the script names, and would
// hear of a test too late if the process were cut short.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  expectFailure?: unknown;
  details?: { type?: string; error?: { failureType?: string; cause?: unknown } };
}

export const nodeTest: Runner = { preload };

function preload(kit: Kit): void {
  const WHOLE_FILE = "(the whole file)";
  const hasOption = (pattern: RegExp): boolean => pattern.test(` ${process.execArgv.join(" ")} `);
  const isChild = process.env.NODE_TEST_CONTEXT !== undefined;
  const holdsAllFiles = !isChild && hasOption(/ --test /) && hasOption(/test-isolation[= ]none /);
  const file = holdsAllFiles ? process.cwd() : kit.program;
  const names: string[] = [];
  let state: "waiting" | "parent" | "running" | "finished" = "waiting";
  let stream: unknown;
  let hasFailed = false;
  let isDrained = false;
  let thrown: unknown;
  /** Tells the parent that a file has recorded a failure. Its own events do not, since they include crashes. */
  const mark = kit.path.join(kit.scratch, `failed-under-${isChild ? process.ppid : process.pid}`);

  if (isChild && !kit.keeps(file)) process.exit(0);
  if (isChild) {
    kit.begin(file);
    kit.note({ parent: process.ppid });
  }
  process.on("uncaughtExceptionMonitor", (error) => {
    thrown ??= error;
    // Not every crash reaches the exit event.
    if (isChild || state === "running") kit.note({ reason: kit.messageOf(thrown) });
    // It threw while it was declaring its tests.
    if (isChild && names.length === 0 && usesNodeTest()) fail();
  });
  process.on("beforeExit", () => {
    isDrained = true;
  });
  process.on("exit", end);

  // Every event of a run is emitted by a readable stream, however node:test was loaded.
  const { prototype } = kit.load("node:stream").Readable;
  const inherited = Object.getPrototypeOf(prototype);
  prototype.emit = function (this: unknown, ...args: [unknown, TestEvent]) {
    if (typeof args[0] === "string" && args[0].startsWith("test:")) hear(this, args[0], args[1]);
    return Reflect.apply(inherited.emit, this, args);
  };

  function hear(source: unknown, type: string, event: TestEvent): void {
    if (state === "waiting" && type === "test:enqueue") {
      // The tests of `--test` and of `run()` are files, which speak for themselves.
      const runsFiles = hasOption(/ --test /) || !event.file || event.file === kit.path.resolve(event.name);
      const isDirect = kit.isOutermost() && (holdsAllFiles || !runsFiles);
      if (isDirect) kit.begin(file);
      state = isChild || isDirect ? "running" : "parent";
      stream = source;
    }
    // The delay lets the reporter print its summary.
    if (state === "parent" && type === "test:watch:drained") setTimeout(() => process.exit(), 100);
    if (source !== stream) return;
    const isLast = (type === "test:plan" && event.nesting === 0) || type === "test:watch:drained";
    if (isLast && !isChild) kit.excuse(hasFailed || kit.fs.existsSync(mark));
    if (state === "parent") return;
    if (type === "test:start") names.splice(event.nesting, names.length, event.name);
    if (isLast) state = "finished";
    if (type === "test:pass" || type === "test:fail") record(type === "test:pass", event);
  }

  function record(hasPassed: boolean, event: TestEvent): void {
    const { type, error } = event.details ?? {};
    if (type === "suite" && (hasPassed || error?.failureType === "subtestsFailed")) return;
    const isSkipped = [event.skip, event.todo, event.expectFailure].some(
      (mark) => mark !== undefined && mark !== false,
    );
    const status = isSkipped ? "skipped" : hasPassed ? "passed" : "failed";
    if (status === "failed") fail();
    // A hook of the whole file is reported under the file's path.
    const name =
      error?.failureType === "hookFailed" && event.name === event.file
        ? ""
        : [...names.slice(0, event.nesting), event.name].join(" > ");
    const message = error && kit.messageOf(error.cause ?? error);
    kit.note({ test: { file: (holdsAllFiles && event.file) || file, name, status, message } });
  }

  function fail(): void {
    hasFailed = true;
    if (isChild) kit.fs.writeFileSync(mark, "");
  }

  function end(exitCode: number): void {
    const code = Number(process.exitCode ?? exitCode);
    const reason = thrown === undefined ? `The file exited with ${code}.` : kit.messageOf(thrown);
    if (state === "finished") kit.note(code === 0 || hasFailed ? { ended: true } : { reason });
    if (state !== "waiting") return;
    const isTestFile = isChild || (kit.isOutermost() && !hasOption(/ --test /) && !file.includes("/node_modules/"));
    if (!isTestFile) return;
    if ((isChild && cannotLoad()) || (!isDrained && usesNodeTest())) {
      kit.note({ began: file, reason: `${reason}\nNo test had begun.` });
      // A file that threw could not load. One that did not throw was cut short.
      if (thrown !== undefined) fail();
      if (!isChild) kit.excuse(hasFailed);
    } else if (isChild) {
      const status = code === 0 ? "passed" : "failed";
      kit.note({ test: { file, name: WHOLE_FILE, status, message: reason }, ended: true });
      if (code !== 0) fail();
    }
  }

  function cannotLoad(): boolean {
    const { name, code, message } = Object(thrown);
    if (name === "SyntaxError") return !/JSON/.test(message);
    return name === "TransformError" || /MODULE|^ERR_(UNKNOWN_FILE|REQUIRE|PACKAGE|UNSUPPORTED)/.test(code);
  }

  /** The file may have been cut short before the line that loads it. */
  function usesNodeTest(): boolean {
    if (Reflect.get(process, "moduleLoadList").includes("NativeModule test")) return true;
    return (
      kit.fs.existsSync(file) && /\b(require|from|import)[ (]+["']node:test["']/.test(kit.fs.readFileSync(file, "utf8"))
    );
  }
}
