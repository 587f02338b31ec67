// pytest, through a plug-in on PYTHONPATH. A command that replaces that variable and names its program by a path never
// loads the plug-in, so pytest is also asked for JUnit XML, a request which the plug-in takes back.
import { delimiter, dirname, join, relative, resolve, sep } from "node:path";
import { isInside } from "../../support/paths.ts";
import { filesIn, isFileWithin, readWithin } from "./files.ts";
import { writeScratch } from "./inject.ts";
import { casesIn, type JunitCase } from "./junit-xml.ts";
import { OUTERMOST } from "./kit.ts";
import type { RawResult, ReadingRequest, Runner } from "./runner.ts";
import { keepInVariable } from "./shims.ts";

/** The name stays as it is written, unless a test started this pytest. Then the variable is set, and the report is not read. */
const REPORT = "$PYTEST_CURRENT_TEST.xml";

export const pytest: Runner = { prepare, read };

function prepare(request: ReadingRequest): void {
  const { env, scratch } = request;
  const options = [`--junitxml=${join(scratch, "pytest", "$PWD", REPORT)}`, "--continue-on-collection-errors"];
  const quoted = options.map((option) => `'${option.replaceAll("'", `'"'"'`)}'`);
  env.PYTEST_ADDOPTS = [env.PYTEST_ADDOPTS ?? "", ...quoted].join(" ").trim();

  // As an entry point it is simply absent when it cannot be found, where `-p` would be an error.
  writeScratch(request, "python/stepgate_results.py", pluginFor(request, options));
  writeScratch(request, "python/stepgate_results-1.dist-info/METADATA", "Name: stepgate-results\nVersion: 1\n");
  writeScratch(
    request,
    "python/stepgate_results-1.dist-info/entry_points.txt",
    "[pytest11]\nstepgate = stepgate_results\n",
  );
  const programs = ["pytest", "python", "python3", "uv", "poetry"];
  keepInVariable(request, { variable: "PYTHONPATH", value: join(scratch, "python"), separator: delimiter, programs });
}

async function read({ top, folder, scratch }: ReadingRequest): Promise<RawResult[]> {
  const reports = join(scratch, "pytest");
  const results: RawResult[] = [];
  for (const report of filesIn(reports, ["**/*.xml"]).filter((file) => file.endsWith(`/${REPORT}`))) {
    const named = resolve(sep, relative(reports, dirname(report)));
    const cwd = isInside(top, named) ? named : join(top, folder);
    for (const each of (await casesIn(readWithin(scratch, report))).cases) results.push(resultOf(each, top, cwd));
  }
  return results;
}

/** A class name is the file's path from pytest's root and then its classes, all joined with dots. */
function resultOf({ classname, name, status, message }: JunitCase, top: string, cwd: string): RawResult {
  const parts = (classname || name).split(".");
  for (let root = cwd; isInside(top, root) && root !== dirname(root); root = dirname(root)) {
    for (let length = parts.length; length > 0; length--) {
      const file = `${join(root, ...parts.slice(0, length))}.py`;
      if (!isFileWithin(top, file)) continue;
      // A doctest is named after its module.
      const isDoctest = classname !== "" && parts.includes(name.split(".")[0] ?? "") && !name.startsWith("test");
      const names = classname ? [...parts.slice(length), name] : [];
      return { file, name: names.join("::"), status, message, ...(isDoctest && { isInline: true }) };
    }
  }
  return { file: cwd, name: classname && `${classname}::${name}`, status, message };
}

const pluginFor = ({ top, scratch, picked = [] }: ReadingRequest, options: string[]): string => `import json, os, time
import pytest

SCRATCH = ${JSON.stringify(scratch)}
ADDED_OPTIONS = ${JSON.stringify(options)}
PICKED_FILES = set(${JSON.stringify(picked.map(({ file }) => join(top, file)))})


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config, args):
    for option in ADDED_OPTIONS:
        if option in args:
            args.remove(option)
    known = early_config.known_args_namespace
    journal = None
    if os.environ.get("${OUTERMOST}") == SCRATCH and not (known.help or known.version):
        del os.environ["${OUTERMOST}"]
        journal = Journal(early_config)
        early_config.pluginmanager.register(journal)
    outcome = yield
    if journal and outcome.excinfo:
        journal.note(reason=str(outcome.excinfo[1]))


def message_of(report):
    text = report.longreprtext
    errors = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    place = "    at %s:%d" % (report.location[0], (report.location[1] or 0) + 1)
    return "\\n".join(errors + [place, text]) if errors else text


class Journal:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.reports = {}
        self.is_cut_short = False
        self.has_failed = False
        name = "%d-%d" % (time.time() * 1000, os.getpid())
        self.file = os.open(os.path.join(SCRATCH, "journals", name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.note(began=os.getcwd())

    def note(self, write=os.write, dumps=json.dumps, **entry):
        write(self.file, (dumps(entry) + "\\n").encode())

    def record(self, nodeid, **result):
        self.has_failed |= result["status"] == "failed"
        self.note(test=dict(result, file=self.file_of(nodeid), name=nodeid.partition("::")[2]))

    def file_of(self, nodeid):
        return os.path.normpath(os.path.join(self.root, nodeid.partition("::")[0]))

    # Every file and conftest has been imported by then.
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        kept = [item for item in items if self.file_of(item.nodeid) in PICKED_FILES]
        if PICKED_FILES and len(kept) < len(items):
            self.note(picked=True)
            items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config):
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report):
        if report.failed:
            self.record(report.nodeid, status="failed", message=message_of(report))

    def pytest_runtest_logreport(self, report):
        if report.when == "setup":
            self.reports[report.nodeid] = []
        self.reports.setdefault(report.nodeid, []).append(report)
        # A worker of xdist's that crashed has no teardown.
        if report.when not in ("setup", "call"):
            self.finish(report.nodeid, self.reports.pop(report.nodeid))

    def finish(self, nodeid, reports):
        if any(each.outcome == "rerun" for each in reports):
            return
        failures = [message_of(each) for each in reports if each.failed]
        # A subtest's report has a context, and skipping one does not skip the test.
        calls = [each for each in reports if each.when == "call" and not hasattr(each, "context")]
        has_passed = calls and calls[-1].passed and not hasattr(calls[-1], "wasxfail")
        status = "failed" if failures else "passed" if has_passed else "skipped"
        path, line, title = reports[0].location
        # A line for each subtest that failed.
        if len(failures) > 1:
            failures[:0] = ["%s:%d: %s" % (path, (line or 0) + 1, each.partition("\\n")[0][:80]) for each in failures]
        is_inline = title.startswith("[doctest]") and path.endswith(".py")
        self.record(nodeid, status=status, message="\\n".join(failures), isInline=is_inline)

    def pytest_keyboard_interrupt(self, excinfo):
        self.is_cut_short = True
        self.note(reason=excinfo.exconly())

    pytest_internalerror = pytest_keyboard_interrupt

    def pytest_sessionfinish(self, exitstatus):
        if not self.is_cut_short and exitstatus in (0, 1, 5):
            self.note(ended=True)

    # The failures are recorded, so the script may go on.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self):
        outcome = yield
        if self.has_failed and not self.is_cut_short and not outcome.excinfo and outcome.get_result() == 1:
            self.note(excused=os.getpid())
            outcome.force_result(0)
`;
