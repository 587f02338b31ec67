// The commands and files of ordinary projects, for the names that no stepgate.yaml gives.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import { parseJson, valueAt } from "../base/parse-json.ts";
import type { Names } from "./project-file.ts";

const SCRIPTS = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}";
const TEST_FOLDERS = ["**/test/**", "**/tests/**"];
const PYTHON_MARKERS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];

/** A folder that may be a project. */
interface Place {
  /** The empty text for a file that is not there. */
  read(file: string): string;
  has(file: string): boolean;
  hasFolder(name: string): boolean;
  /** A workspace keeps one lock file at its top. */
  hasAbove(file: string): boolean;
}

interface Kind {
  isIn(place: Place): boolean;
  commands(place: Place): Record<string, string | false>;
  tests: string[];
  sources: string[];
  /** The files that can say which tests are run. */
  setup: string[];
  /** What running the tests leaves among them, in a project that does not ignore it. */
  litter?: string;
  lacksTests?: boolean;
}

const NODE: Omit<Kind, "isIn"> = {
  commands(place) {
    const isUsed = (tool: string, lock: string): boolean =>
      place.hasAbove(lock) || String(inPackage(place, "packageManager")).startsWith(`${tool}@`);
    const tool = isUsed("pnpm", "pnpm-lock.yaml") ? "pnpm" : isUsed("yarn", "yarn.lock") ? "yarn" : "npm";
    return {
      setup: tool === "npm" ? npmSetup(place) : `${tool} install`,
      test: (!hasTestScript(place) && testOfPackages(place, tool)) || `${tool} test`,
      lint: inPackage(place, "scripts", "lint") !== undefined && `${tool} run lint`,
    };
  },
  tests: [
    ...[...TEST_FOLDERS, "**/spec/**", "**/__tests__/**", "**/*.{test,spec}.*"],
    ...[`**/{test,test-*,*-test,*_test}.${SCRIPTS}`, "{jest,vitest}.config.*", ".mocharc*"],
  ],
  sources: [`**/*.${SCRIPTS}`, "**/*.{vue,svelte}"],
  setup: ["package.json", ".npmrc", "ava.config.*", ".taprc", ".{nyc,c8}rc*", "nyc.config.*"],
};

/** The first that fits is taken. A package.json without tests may be there only for a tool, so that comes last. */
const KINDS: Kind[] = [
  { ...NODE, isIn: hasTestScript },
  {
    isIn: ({ has }) => has("Cargo.toml"),
    commands: ({ read }) => ({
      setup: "cargo fetch",
      test: `cargo test${/^\[workspace\b/m.test(read("Cargo.toml")) ? " --workspace" : ""} --no-fail-fast`,
      lint: "cargo clippy -- -D warnings",
    }),
    tests: ["**/tests/**", "**/tests.rs", "**/*_{test,tests}.rs"],
    sources: ["**/*.rs"],
    setup: ["**/Cargo.toml", ".cargo/config", ".cargo/config.toml"],
  },
  {
    isIn: ({ has }) => has("go.mod"),
    commands: () => ({ setup: "go mod download", test: "go test ./...", lint: "go vet ./..." }),
    tests: ["**/*_test.go", "**/testdata/**"],
    sources: ["**/*.go"],
    setup: ["**/go.mod"],
  },
  {
    isIn: ({ has }) => PYTHON_MARKERS.some(has),
    commands: pythonCommands,
    tests: [...TEST_FOLDERS, "**/test_*.py", "**/*_test.py", "**/tests.py", "**/conftest.py", "pytest.ini"],
    sources: ["**/*.py"],
    setup: [...PYTHON_MARKERS, ".pytest.ini", "pytest.toml", ".pytest.toml"],
    litter: "**/__pycache__/**",
  },
  {
    isIn: ({ read }) => /^test:/m.test(read("Makefile")),
    commands: () => ({ test: "make test" }),
    tests: TEST_FOLDERS,
    sources: ["src/**"],
    setup: ["Makefile", "makefile", "GNUmakefile"],
  },
  { ...NODE, isIn: (place) => place.has("pnpm-workspace.yaml") || inPackage(place, "workspaces") !== undefined },
  { ...NODE, isIn: ({ has }) => has("package.json"), lacksTests: true },
];

/** `folders` are a folder and those above it. */
export function ordinaryNames(folders: string[]): (Names & Pick<Kind, "lacksTests">) | undefined {
  const [folder = ""] = folders;
  const has = (file: string): boolean => statSync(join(folder, file), { throwIfNoEntry: false })?.isFile() === true;
  const place: Place = {
    has,
    hasFolder: (name) => statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory() === true,
    read: (file) => (has(file) ? new TextDecoder().decode(readFileSync(join(folder, file))) : ""),
    hasAbove: (file) => folders.some((each) => existsSync(join(each, file))),
  };
  const kind = KINDS.find(({ isIn }) => isIn(place));
  if (!kind) return undefined;
  const commands = Object.entries(kind.commands(place)).flatMap(([name, command]) =>
    command ? [[name, command]] : [],
  );
  return {
    lacksTests: kind.lacksTests,
    commands: Object.fromEntries(commands),
    files: {
      tests: kind.litter ? [...kind.tests, `!${kind.litter}`] : kind.tests,
      "test-setup": kind.setup,
      code: [...kind.sources, ...kind.tests.map((glob) => `!${glob}`)],
    },
  };
}

/** A lock file that the set-up wrote would be left uncommitted in each run's clone. One that Git ignores is in no clean checkout. */
function npmSetup({ has, hasAbove, read }: Place): string {
  const locks = ignore().add(read(".gitignore")).filter(["package-lock.json", "npm-shrinkwrap.json"]);
  if (locks.some((lock) => has(lock))) return "npm ci";
  return locks.some((lock) => hasAbove(lock)) ? "npm install" : "npm install --no-package-lock";
}

function hasTestScript(place: Place): boolean {
  return !/^undefined$|no test specified/.test(String(inPackage(place, "scripts", "test")));
}

/** Of a workspace. It goes on past a package that fails. */
function testOfPackages(place: Place, tool: string): string | false {
  if (place.has("pnpm-workspace.yaml")) return "pnpm --recursive --no-bail test";
  return tool !== "pnpm" && inPackage(place, "workspaces") !== undefined && "npm test --workspaces --if-present";
}

function inPackage({ read }: Place, ...keys: string[]): unknown {
  return valueAt(parseJson(read("package.json")), keys);
}

function pythonCommands({ has, hasAbove, hasFolder, read }: Place): Record<string, string | false> {
  const manager = hasAbove("uv.lock") ? "uv" : hasAbove("poetry.lock") ? "poetry" : undefined;
  const program = (name: string): string =>
    manager ? `${manager} run ${name}` : has(`.venv/bin/${name}`) ? `.venv/bin/${name}` : name;
  // `python -m pytest` would also find the project's modules, but exits with 1 when pytest is missing, as a failing test does.
  // The tree comes first on the path, before any copy of the package that is installed from another checkout.
  // A pytest that is named by its path finds our reporter only on the path that it inherits.
  const folders = [hasFolder("src") && "src", ".", program("pytest") !== "pytest" && "$PYTHONPATH"].filter(Boolean);
  const path = manager || process.platform === "win32" ? "" : `PYTHONPATH=${folders.join(":")} `;
  return {
    setup: manager === "uv" ? "uv sync" : manager === "poetry" && "poetry install",
    test: path + program("pytest"),
    lint: (has("ruff.toml") || read("pyproject.toml").includes("ruff")) && `${program("ruff")} check .`,
  };
}
