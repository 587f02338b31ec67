// Mocha, by listening to its runner. It has room for one reporter, and that stays the project's.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

/** A test, a hook or a suite. */
interface Runnable {
  type?: string;
  file?: string;
  parent?: Runnable;
  titlePath?(): string[];
}

interface Suite {
  tests: Runnable[];
  suites: Suite[];
}

export const mocha: Runner = { preload, modules: { "mocha-listener.cjs": listener } };

/** Given options for Node, Mocha starts itself again. As an argument, the listener reaches whichever runs the tests. */
function preload(kit: Kit): void {
  if (!/\/mocha\/bin\/_?mocha(\.js)?$/.test(kit.program)) return;
  kit.changeOptions(/^(-[bw]|--(bail|watch)(=.*)?)$/, ["--no-bail", "--watch=false"]);
  process.argv.splice(2, 0, `--require=${kit.path.join(kit.scratch, "mocha-listener.cjs")}`);
}

function listener(kit: Kit): object {
  if (!kit.isOutermost()) return {};
  kit.beginFolder();

  const record = (test: Runnable, status: "passed" | "failed" | "skipped", error?: unknown): void => {
    // A hook's own title names whichever test came next, so its suite stands for it.
    const titles = test.titlePath?.() ?? [];
    const name = (test.type === "test" || status !== "failed" ? titles : titles.slice(0, -1)).join(" > ");
    const file = test.file ?? test.parent?.file ?? process.cwd();
    kit.note({ test: { file, name, status, message: error === undefined ? undefined : kit.messageOf(error) } });
  };

  // Every file has been loaded by then, so the root hooks and whatever `--file` did are kept.
  const wanted = kit.picked && new Set(kit.picked.map(({ file }) => file));
  const pickIn = (suite: Suite): void => {
    const kept = suite.tests.filter(({ file }) => !file || wanted?.has(file));
    if (kept.length < suite.tests.length) kit.note({ picked: true });
    suite.tests = kept;
    suite.suites.forEach(pickIn);
  };

  const { prototype } = kit.load(kit.program.replace(/\/(bin|lib\/cli)\/[^/]+$/, "")).Runner;
  const { emit } = prototype;
  let outermost: unknown;
  prototype.emit = function (this: { suite: Suite }, ...args: [string, Runnable, unknown]) {
    const [event, test, error] = args;
    if (event === "start") outermost ??= this;
    if (this === outermost) {
      if (event === "start" && wanted) pickIn(this.suite);
      if (event === "pass") record(test, "passed");
      if (event === "pending") record(test, "skipped");
      if (event === "fail") record(test, "failed", error);
      if (event === "end") {
        kit.note({ ended: true });
        kit.excuse();
      }
    }
    return Reflect.apply(emit, this, args);
  };
  return {};
}
