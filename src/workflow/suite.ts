// How a project's clean checks are run, and what its `tests` gates compare.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../base/text.ts";
import { allSteps, type Check, mapSteps, type Plan } from "../engine/plan.ts";
import type { Choice, CleanSetup, FolderCommand, Globs, Suite } from "../proof/suite.ts";
import { isInside, relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { adviceOn, type Giver, giversFor, unbound } from "./givers.ts";
import { PROJECT_DEFAULTS, PROJECT_FILE } from "./project-file.ts";
import { projectTop } from "./project-folders.ts";

/** For a project that gives no `tests`. */
const USUAL_TESTS = ["**/{test,tests,spec,__tests__}/**", "**/*{.,_,-}{test,spec}.*", "**/test{,[-_]*}.*"];
/** As code, a mock or an expected value in these would pass for a fix. A `!` in `tests` leaves one out. */
const TEST_AIDS = ["{fixtures,testdata}/**", "**/{jest,vitest,mocha}[.-]setup*.*", "**/setup{Tests,-tests,Jest}.*"];
/** These always count as tests. */
const SNAPSHOTS = ["**/*.snap", "**/{__snapshots__,__mocks__,__fixtures__}/**"];
/** These never count as tests, though `protect: { use: tests }` covers them. */
const RUNNER_SETTINGS = ["{jest,vitest}.config.*", "vite.config.*", ".mocharc*", "pytest.ini"];
const MANIFESTS = [
  PROJECT_FILE,
  "**/package.json",
  "**/*{.lock,-lock.*}",
  "**/go.sum",
  "**/{jest,vitest,vite}.config.*",
];
/** Scripts that run tests. They give only an exit code, so their old versions are run too. */
const SCRIPTS = ["Makefile", "**/{,*[-_.]}{test,tests,ci,check,checks}{,[-_.]*}.{sh,bash,bat,cmd,ps1}"];
/** The test script may run these tools, and a fault is as easily switched off here as mended. */
const LINTER_SETTINGS = [
  "**/.{eslint,prettier,stylelint}{rc,rc.*,ignore}",
  "**/{eslint,prettier,stylelint}.config.*",
  "**/{biome,tsconfig,tsconfig.*}.{json,jsonc}",
  "**/{,.}{{ruff,clippy,rustfmt}.toml,mypy.ini,pylintrc}",
  "**/.{flake8,coveragerc,golangci.*,rubocop*.yml}",
];
/** They may help the tests, or be a part of the product. As settings, a change to one can be a fix, and still hides nothing. */
const HELPERS = "**/test{,-,_}{util,helper}{,s}{,.*}";
const NAMED_SCRIPT = /[\w./-]+\.(sh|bash|bat|cmd|ps1)\b/g;

export function isRunnerSetting(glob: string): boolean {
  return RUNNER_SETTINGS.includes(glob.replace(/^!/, ""));
}

export async function cleanSetupFor(cwd: string, settings: Settings): Promise<CleanSetup> {
  return (await Given.at(cwd, settings)).cleanSetup;
}

/** A run has one suite, so the longest time that any of its steps allows is taken. */
export async function suiteOf(plan: Plan, cwd: string, settings: Settings): Promise<Suite> {
  const suite = await suiteFor(cwd, settings, quote(plan.name));
  const limits = allSteps(plan).flatMap(({ testsTimeoutSeconds }) => testsTimeoutSeconds ?? []);
  const [{ copy }, checkout] = [suite, projectTop(cwd, settings.home)];
  const copies =
    checkout &&
    copy.globs.length > 0 &&
    (await (await import("../checks/copied.ts")).copiedBy({ checkout, setup: { copy }, settings }));
  return {
    ...suite,
    ...(limits.length > 0 && { timeoutSeconds: Math.max(...limits) }),
    ...(copies && { copied: copies.digest }),
  };
}

/** Throws `UnboundName` if the project has no `test`. `subject` is what needs it. */
export async function suiteFor(cwd: string, settings: Settings, subject: string): Promise<Suite> {
  const given = await Given.at(cwd, settings);
  const [test, [own]] = [given.command("test"), given.givers];
  if (!test) throw unbound(subject, [adviceOn("commands", "test", given.givers)], settings);
  const { folder } = test;
  const tests = given.files("tests") ?? { globs: USUAL_TESTS, folder };
  return {
    ...given.cleanSetup,
    test,
    timeoutSeconds: own?.testTimeoutSeconds ?? PROJECT_DEFAULTS.testTimeoutSeconds,
    tests: [
      { ...tests, globs: [...TEST_AIDS, ...tests.globs, ...RUNNER_SETTINGS.map((glob) => `!${glob}`)] },
      { globs: SNAPSHOTS, folder: "" },
    ],
    settings: [
      given.files("test-setup") ?? [],
      {
        globs: [
          ...RUNNER_SETTINGS,
          ...MANIFESTS,
          ...SCRIPTS,
          ...LINTER_SETTINGS,
          HELPERS,
          ...(`${test.run} ${given.cleanSetup.setup?.run}`.match(NAMED_SCRIPT) ?? []),
        ],
        folder,
      },
    ].flat(),
    code: given.files("code"),
    results: given.givers.find(({ results }) => results)?.results,
    chosen: {
      tests: given.choice(({ files }) => files.tests),
      settings: given.choice(({ files }) => files["test-setup"]),
      code: given.choice(({ files }) => files.code),
      results: given.choice(({ results }) => results),
    },
  };
}

/** For a run that takes no checkpoints, and so has no trees to compare. */
export function withTestsByExitCode({ suite, ...plan }: Plan, cwd: string, { home }: Settings): Plan {
  if (!suite) return plan;
  const folder = relativeWithSlashes(cwd, join(projectTop(cwd, home) ?? cwd, suite.test.folder)) || undefined;
  const steps = mapSteps(plan.steps, ({ tests, ...step }) => {
    const { commands = [], timeoutSeconds = suite.timeoutSeconds } = step.verify ?? {};
    const check: Check = { run: suite.test.run, use: "test", folder, expect: tests === "red" ? "failure" : undefined };
    return tests ? { ...step, verify: { commands: [...commands, check], timeoutSeconds } } : step;
  });
  return { ...plan, steps };
}

/** A project's names, with their folders from the top of its repository. */
class Given {
  readonly givers: Giver[];
  readonly top: string;

  private constructor(givers: Giver[], top: string) {
    [this.givers, this.top] = [givers, top];
  }

  static async at(cwd: string, settings: Settings): Promise<Given> {
    return new Given(await giversFor(cwd, settings), projectTop(cwd, settings.home) ?? cwd);
  }

  get cleanSetup(): CleanSetup {
    const [own] = this.givers;
    return {
      setup: this.command("setup"),
      copy: { globs: own?.copy ?? [], folder: own ? this.#folderOf(own) : "" },
      sandbox: own?.sandbox ?? PROJECT_DEFAULTS.sandbox,
      parallel: own?.parallelChecks ?? PROJECT_DEFAULTS.parallelChecks,
    };
  }

  command(name: string): FolderCommand | undefined {
    const giver = this.givers.find(({ commands }) => commands[name]);
    return giver && { run: giver.commands[name] as string, folder: this.#folderOf(giver) };
  }

  files(name: string): Globs | undefined {
    const giver = this.givers.find(({ files }) => files[name]);
    return giver && { globs: giver.files[name] as string[], folder: this.#folderOf(giver) };
  }

  choice(listOf: (giver: Giver) => string[] | undefined): Choice | undefined {
    const giver = this.givers.find(listOf);
    if (!giver) return undefined;
    const folder = this.#folderOf(giver);
    return giver.kinds ? { guessedFor: giver.kinds, folder } : { globs: listOf(giver) as string[], folder };
  }

  /** Outside Git there is no top, and the project's folder may lie above the run's. */
  #folderOf({ folder }: Giver): string {
    const isInRepository = existsSync(join(this.top, ".git"));
    return isInRepository && !isInside(this.top, folder) ? "" : relativeWithSlashes(this.top, folder);
  }
}
