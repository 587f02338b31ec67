// Python's unittest, which Django's runner is built on. The folder is on PYTHONPATH for pytest's sake.
import { writeScratch } from "./inject.ts";
import { OUTERMOST } from "./kit.ts";
import type { ReadingRequest, Runner } from "./runner.ts";

export const unittest: Runner = {
  prepare(request: ReadingRequest) {
    writeScratch(request, "python/sitecustomize.py", ON_START);
    writeScratch(request, "python/stepgate_unittest.py", listenerFor(request.scratch));
  },
};

/** It stands before any other module of this name, and so loads that one too. */
const ON_START = `import os, sys

if "${OUTERMOST}" in os.environ and {"test", "unittest"} & set(getattr(sys, "orig_argv", getattr(sys, "argv", []))):
    import stepgate_unittest

_own, _path = sys.modules.pop(__name__), sys.path[:]
sys.path[:] = [each for each in _path if each != os.path.dirname(__file__)]
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = _own
finally:
    if os.path.dirname(__file__) in _path:
        sys.path.insert(_path.index(os.path.dirname(__file__)), os.path.dirname(__file__))
`;

const listenerFor = (scratch: string): string => String.raw`import json, os, re, sys, time, unittest

SCRATCH = ${JSON.stringify(scratch)}
run, start_test = unittest.TextTestRunner.run, unittest.TestResult.startTest


def file_of(module):
    loaded = getattr(sys.modules.get(module), "__file__", None)
    named = module.replace(".", os.sep) + ".py"
    return os.path.abspath(loaded or (named if os.path.isfile(named) else ""))


def id_of(test):
    test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return file_of(test._testMethodName), ""
    if kind.__module__ == "doctest":
        return "", test.id()
    if isinstance(test, unittest.TestCase):
        return file_of(kind.__module__), "%s > %s" % (kind.__name__, test._testMethodName)
    # The failure of a hook, as in "setUpClass (module.Class)".
    hook, _, place = test.id().rstrip(")").partition(" (")
    module, _, name = place.rpartition(".") if hook.endswith("Class") else (place, "", "")
    return file_of(module), name


def message_of(trace):
    last = re.split(r'(?m)^  File ".*\n(?:    .*\n)*', trace)[-1]
    frames = re.findall(r'(?m)^  File "(.*)", line (\d+)', trace)
    return "\n".join([last.strip()] + ["    at %s:%s" % frame for frame in reversed(frames)])


# A line for each subtest that failed.
def summary_of(messages):
    lines = ["%s: %s" % (os.path.basename(each.rpartition("    at ")[2]), each.partition("\n")[0][:80]) for each in messages]
    return lines if len(lines) > 1 else []


def note_start(self, test):
    self.__dict__.setdefault("stepgate_started", []).append(id_of(test))
    start_test(self, test)


def run_and_record(self, suite):
    if os.environ.get("${OUTERMOST}") != SCRATCH:
        return run(self, suite)
    del os.environ["${OUTERMOST}"]
    with open(os.path.join(SCRATCH, "journals", "%d-%d" % (time.time() * 1000, os.getpid())), "a") as journal:
        note = lambda **entry: print(json.dumps(entry), file=journal, flush=True)
        note(began=os.getcwd())
        self.failfast = False
        result = run(self, suite)
        found = {each: ("passed", "") for each in getattr(result, "stepgate_started", [])}
        for test, _ in result.skipped + result.expectedFailures:
            if type(test).__name__ != "_SubTest":
                found[id_of(test)] = ("skipped", "")
        for test in result.unexpectedSuccesses:
            found[id_of(test)] = ("failed", "It passed, and is expected to fail.")
        # Django's --debug-sql adds a third part.
        failures = {}
        for test, trace, *_ in result.errors + result.failures:
            failures.setdefault(id_of(test), []).append(message_of(trace))
        for each, messages in failures.items():
            found[each] = ("failed", "\n".join(summary_of(messages) + messages[:1]))
        for (file, name), (status, message) in found.items():
            if name or status == "failed":
                note(test=dict(file=file, name=name, status=status, message=message))
        if not result.shouldStop:
            note(ended=True)
        # The failures are recorded and printed, so the script may go on. The exit code is made from these lists.
        if not result.shouldStop and not result.wasSuccessful():
            note(excused=os.getpid())
            result.errors, result.failures, result.unexpectedSuccesses = [], [], []
    return result


unittest.TextTestRunner.run, unittest.TestResult.startTest = run_and_record, note_start
`;
