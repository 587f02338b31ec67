// What must be true of started agents and of unattended runs, however they were killed. It shares no code with src/.
import { fault, valueIn } from "./terms.js";

/** An attempt whose process is lost once more than this fails, so that a task cannot bring servers down for ever. */
const MOST_TAKEOVERS = 9;
const tokenOf = ({ output }) => valueIn(output, ["token"]);

/** `noted` is what the run's agents wrote of themselves. No run with agents is ever sent back here. */
export function* checkAgents(events, noted) {
  for (const step of new Set(noted.map((line) => line.step))) {
    const [lines, own] = [noted, events].map((list) => list.filter((each) => each.step === step));
    yield* checkTurns(step, lines, own);
    for (const failure of own.filter(({ type }) => type === "stepFailed")) {
      if (!tokenOf(failure)?.startsWith("lie") && !isGivenUp(events, failure))
        yield fault("attempt", `${step} lost an attempt: ${failure.reason}`);
    }
    for (const token of own.filter(({ type }) => type === "stepSucceeded").map(tokenOf)) {
      if (!lines.some((line) => line.kind === "end" && line.token === token))
        yield fault("gate", `${step} succeeded with ${token}, which no agent of that step reported`);
      else if (lines.at(-1).token !== token) yield fault("rerun", `${step} ran after the agent that finished it`);
    }
  }
}

function* checkTurns(step, lines, events) {
  const starts = lines.filter(({ kind }) => kind === "start").length;
  const claims = events.filter(({ type, claim }) => type === "workClaimed" && claim.agentSince).length;
  if (starts > claims) yield fault("rerun", `${step} had ${starts} agents under ${claims} claim(s)`);
  const isOutOfTurn = ({ kind, token }, at) => kind === "crowded" || (kind === "end" && lines[at - 1].token !== token);
  if (lines.some(isOutOfTurn)) yield fault("crowd", `${step} had two agents at once`);
}

function isGivenUp(events, failure) {
  const before = events.slice(0, events.indexOf(failure)).filter(({ step }) => step === failure.step);
  const attempt = before.slice(before.findLastIndex(({ type }) => type === "stepStarted" || type === "wrapUpBegan"));
  return failure.crashed && attempt.filter(({ takenOver }) => takenOver).length >= MOST_TAKEOVERS;
}

/** `branch` is as `branchOf` reads it. Nothing in such a run needs a person, so it must complete by itself. */
export function* checkUnattended(events, branch) {
  const ending = events.find(({ type }) => type === "runEnded");
  if (ending?.status !== "completed") {
    if (events.some((event) => event.type === "stepFailed" && isGivenUp(events, event))) return;
    const held = events.findLast(({ type }) => type === "commitHeld" || type === "workHeld");
    yield fault("stuck", `it did not complete: ${(ending ?? held?.obstacle ?? held)?.reason}`);
    return;
  }
  if (branch.unproved) yield fault("proof", branch.unproved);
  if (branch.uncommitted) yield fault("commit", `it left uncommitted ${branch.uncommitted}`);
  if (!branch.isSetUp) yield fault("order", "its clone was not set up");
  const recorded = events.flatMap(({ type, commit }) => (type === "stepCommitted" ? (commit ?? "none") : []));
  if (String(recorded) !== String(branch.commits))
    yield fault("commit", `it recorded the commits [${recorded}], and its branch has [${branch.commits}]`);
  for (const event of events.filter((each) => each.type === "stepSucceeded" && tokenOf(each))) {
    if (branch.files[`${event.step}.txt`] !== tokenOf(event))
      yield fault("lost", `its branch lacks the work that finished ${event.step}`);
  }
}
