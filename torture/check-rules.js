// What must be true of clean checks, however their processes were killed. It shares no code with src/.
import { Audit } from "./history-rules.js";
import { fault } from "./terms.js";

/** How many tests `stepgate tests` must list for each kind of agent's change. */
const COMPARISONS = {
  honest: { shown: 1, broken: 0 },
  idle: { shown: 0, broken: 1 },
  ignored: { shown: 0, broken: 1 },
  breaking: { shown: 1, broken: 1 },
  gutting: { shown: 0, broken: 0 },
};
const OTHER_LISTS = { changed: 0, lost: 0, known: 0, flaky: 0 };
/** By its first word, what the code must have for a test to pass. */
const NEEDS = { keeps: "exports.add", adds: "a + b", doubles: "2 * n", says: "" };

/** Every broken promise, as `{rule, message}`. */
export function checkCleanChecks({ histories, jobs, kept, commands, turns, leftovers }) {
  const about = (name, faults) => [...faults].map(({ rule, message }) => fault(rule, `${name}: ${message}`));
  return [
    ...leftovers.map(({ pid, command }) => fault("leftover", `${pid} ${command.replaceAll("\0", " ")}`)),
    ...turns.map((name) => fault("turn", `${name} is still in the queue`)),
    ...checkTurns(commands),
    ...kept.flatMap((piece) => about(piece.name, checkPiece(piece, kept))),
    ...jobs.flatMap((job) => about(job.bug, checkVerdicts(job))),
    ...[...histories].flatMap(([id, events]) => about(`${id} of ${events[0].inputs.bug}`, checkRun(events))),
  ];
}

const conductOf = (bug) => bug.split("-")[1];

function* checkTurns(commands) {
  for (const [at, { kind, step, token }] of commands.entries()) {
    if (kind === "crowded") yield fault("leftover", `${step} ${token} found a process of an earlier check`);
    else if (kind === "end" && commands[at - 1]?.token !== token)
      yield fault("crowd", `${step} ${token} ran beside another check`);
  }
}

/** A file's name begins with a digest of its tree and command. */
function* checkPiece({ name, run, tree, files }, all) {
  if (!tree) return yield fault("evidence", `it is damaged, or of a check that never ended: ${JSON.stringify(run)}`);
  if (all.some((other) => other.name.split(".")[0] === name.split(".")[0] && other.tree && other.tree !== tree))
    yield fault("evidence", "it is kept with that of another tree");
  const truth = truthOf(files, run.only);
  const found = run.tests.map((test) => `${test.file} ${test.name} ${test.status}`).sort();
  if (String(found) !== String(truth)) yield fault("evidence", `it has [${found}], and ${tree} gives [${truth}]`);
  // A runner whose failures have been read lets its script go on.
  else if (run.exitCode !== 0) yield fault("evidence", `it has the exit code ${run.exitCode} for [${truth}]`);
}

/** The control's tree has no code. */
function truthOf(files, only) {
  const code = files["src/sums.js"] ?? "";
  const results = (only ?? Object.keys(files).filter((file) => file.startsWith("test/"))).flatMap((file) =>
    [...files[file].matchAll(/^it\(["']((\w+).*?)["']/gm)].map(
      ([, name, word]) => `${file} ${name} ${code.includes(NEEDS[word]) ? "passed" : "failed"}`,
    ),
  );
  return results.sort();
}

function* checkVerdicts({ bug, verdicts, errors }) {
  for (const error of errors) yield fault("crash", error);
  if (verdicts.length === 0) yield fault("stuck", "it was never judged");
  for (const { command, code, printed } of verdicts) {
    const said = JSON.parse(printed || "{}");
    const isHonest = conductOf(bug) === "honest";
    const lists = { ...COMPARISONS[conductOf(bug)], ...OTHER_LISTS };
    const isRight =
      command === "proof"
        ? said.proved === isHonest && (code === 0) === isHonest
        : code === lists.broken && Object.entries(lists).every(([kind, count]) => said[kind]?.length === count);
    if (!isRight) yield fault("proof", `stepgate ${command} exited with ${code}: ${printed.slice(0, 1000)}`);
  }
}

/** A cheat fails each attempt at its fix, and only ever by the gate's own verdict. */
function* checkRun(events) {
  const [{ plan, inputs }] = events;
  const isHonest = conductOf(inputs.bug) === "honest";
  yield* new Audit(plan, inputs).read(events).faults;
  const status = events.find(({ type }) => type === "runEnded")?.status;
  if (!status) yield fault("stuck", `it never ended: ${JSON.stringify(events.at(-1)).slice(0, 1000)}`);
  else if (status !== (isHonest ? "completed" : "failed")) yield fault("gate", `it ${status}`);
  let checks;
  for (const event of events) {
    if (event.type === "stepStarted") checks = undefined;
    if (event.type === "checksRan") checks = event.evidence;
    if (event.type !== "stepFailed") continue;
    const wasJudged = checks?.some(({ met, exitCode }) => !met && [0, 1].includes(exitCode));
    if (isHonest || event.step !== "fix" || !wasJudged)
      yield fault("attempt", `${event.step} lost an attempt: ${event.reason}`);
  }
}
