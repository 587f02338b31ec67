// pytest or Django's own runner, with uv, Poetry or pip.
import { has, hasFolder, hasLock, type Layout, named, textOf } from "./layout.ts";
import { type Preset, programAt, TEST_FOLDERS } from "./preset.ts";
import { type Pyproject, readPyproject } from "./pyproject.ts";

const MARKERS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
const PYTEST_CONFIGS = [".pytest.ini", "pytest.toml", ".pytest.toml"];
const REQUIREMENTS = ["requirements.txt", "requirements[-_.]{dev,test,tests}.txt", "{dev,test}[-_]requirements.txt"];

/** Where the project's programs are, and how they get there. */
interface Environment {
  setup?: string;
  program(name: string): string;
  /** It has the checkout's own code installed. */
  isManaged?: boolean;
}

export const python: Preset = (layout, isJoined) => {
  const hasDjango = /django/i.test(textOf(layout, "manage.py"));
  if (!hasDjango && !has(layout, ...MARKERS)) return undefined;
  const hasPytest =
    has(layout, "pytest.ini", ...PYTEST_CONFIGS, "{,tests/,test/}conftest.py") ||
    /^[^#\n]*\bpytest\b/m.test(textOf(layout, ...MARKERS, ...REQUIREMENTS, "Pipfile"));
  const isDjango = hasDjango && !hasPytest;
  const environment = environmentOf(layout, isDjango ? "python" : "pytest", isJoined);
  const { setup, program } = environment;
  return {
    isSure: hasPytest || isDjango || has(layout, "{,tests/,test/}{test_*,*_test,tests}.py"),
    commands: {
      setup,
      test: isDjango ? `${program("python")} manage.py test --noinput` : pytestIn(layout, environment),
      lint:
        (has(layout, "ruff.toml") || textOf(layout, "pyproject.toml").includes("ruff")) && `${program("ruff")} check .`,
    },
    tests: [
      ...[...TEST_FOLDERS, "**/test_*.py", "**/*_test.py", "**/tests.py", "**/conftest.py", "pytest.ini"],
      ...(isDjango ? ["**/tests_*.py"] : []),
      "!**/__pycache__/**",
    ],
    sources: ["**/*.py"],
    settings: [...MARKERS, ...PYTEST_CONFIGS, ...(isDjango ? ["manage.py"] : [])],
  };
};

/** `python -m pytest` would also find the project's modules, but exits with 1 when pytest is missing, as a failing test does. */
function pytestIn(layout: Layout, { program, isManaged }: Environment): string {
  if (isManaged || layout.isWindows) return program("pytest");
  // The tree comes first on the path, before any copy of the package that is installed from another checkout.
  // The pytest of a .venv bypasses our shim, and so must inherit the path to our reporter.
  const folders = [hasFolder(layout, "src") && "src", ".", program("pytest") !== "pytest" && "$PYTHONPATH"];
  return `PYTHONPATH=${folders.filter(Boolean).join(":")} ${program("pytest")}`;
}

function environmentOf(layout: Layout, runner: string, isJoined: boolean): Environment {
  const project = readPyproject(textOf(layout, "pyproject.toml"));
  const { extra, group } = project.pytest ?? {};
  if (hasLock(layout, "uv.lock")) {
    const more = extra ? ` --extra ${extra}` : group ? ` --group ${group}` : "";
    const added = runner === "pytest" && !project.pytest ? " && uv pip install pytest" : "";
    const program = (name: string): string => `uv run${name === runner ? more : ""} ${name}`;
    return { setup: `uv sync${more}${added}`, program, isManaged: true };
  }
  if (hasLock(layout, "poetry.lock")) {
    const more = extra ? ` --extras ${extra}` : group ? ` --with ${group}` : "";
    return { setup: `poetry install${more}`, program: (name) => `poetry run ${name}`, isManaged: true };
  }
  return withPip(layout, project, runner, isJoined);
}

function withPip(layout: Layout, { isPackage, pytest }: Pyproject, runner: string, isJoined: boolean): Environment {
  const system = layout.isWindows ? "python" : "python3";
  const inVenv = (name: string): string => programAt(layout, `.venv/bin/${name}`, `.venv/Scripts/${name}`);
  const wanted = [
    ...named(layout, ...REQUIREMENTS).map((file) => `-r ${file}`),
    ...(isPackage || has(layout, "setup.py") ? [pytest?.extra ? `-e ".[${pytest.extra}]"` : "-e ."] : []),
  ];
  // No clean checkout has the user's .venv, and another kind's set-up takes an active virtualenv away.
  const makesVenv = isJoined || (has(layout, `.venv/bin/${runner}`) && wanted.length > 0);
  const packages = [...wanted, runner === "pytest" ? "pytest" : "django"].join(" ");
  return {
    setup: makesVenv ? `${system} -m venv .venv && ${inVenv("python")} -m pip install ${packages}` : undefined,
    program(name) {
      const onPath = name === "python" ? system : name;
      // No set-up runs in the user's own folder, which may have no .venv.
      if (isJoined && name === runner && !layout.isWindows) return `PATH=.venv/bin:$PATH ${onPath}`;
      return (makesVenv && name === runner) || has(layout, `.venv/bin/${name}`) ? inVenv(name) : onPath;
    },
  };
}
