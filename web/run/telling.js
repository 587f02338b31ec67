// One entry of a history, in plain words.
import { lineCounts } from "../diff/files.js";
import { withCode } from "../lib/controls.js";
import { t } from "../text/text.js";
import { amountsOf, callFacts } from "./agents.js";
import { headline, itemName, names } from "./parts.js";

/** @typedef {{ symbol: import("../lib/icons.js").IconName, tone?: string, says: string, adds?: View }} Telling */

/**
 * @param {OpenRun} run
 * @param {HistoryEntry} entry
 * @returns {Telling}
 */
export function tell(run, entry) {
  const { events } = t;
  const { type, text: adds, status = "completed", checks = [], count = 0 } = entry;
  const step = t.quote(itemName(entry));
  const who = t.actor(entry.by ?? { kind: "agent" });
  const attempt = run.attempts.ofEntry.get(entry);
  switch (type) {
    case "runCreated":
      return { symbol: "start", says: events.runCreated(t.quote(run.plan.name)) };
    case "runStarted":
      return { symbol: "start", says: events.runStarted };
    case "runRewound":
      return { symbol: "rewind", tone: "waived", says: events.runRewound(who, names(entry.to)), adds };
    case "runEnded":
      return {
        symbol: status,
        tone: status,
        says: entry.by ? (entry.declined ? events.runDeclined : events.runCancelled)(who) : events.runEnded[status],
        adds,
      };
    case "jumpTaken":
      return jump(entry);
    case "claimReleased":
      return { symbol: "interrupted", tone: "interrupted", says: events.interrupted(step) };
    case "stepStarted":
      return {
        symbol: "start",
        says: events.stepStarted(step, entry.attempt ?? 1),
        adds: entry.attempt === 1 && attempt?.ofItem?.label,
      };
    case "stepNoted":
      return { symbol: "note", says: events.stepNoted(step), adds };
    case "stepSucceeded":
      return { ...success(entry, step, attempt), adds: entry.routed && `${entry.routed.key}: ${entry.routed.verdict}` };
    case "stepFailed":
      return { symbol: "failed", tone: "failed", says: events.stepFailed(step), adds: adds && headline(adds) };
    case "stepApproved":
      if (attempt?.consents.includes(entry)) return { symbol: "person", says: events.commitAllowed(who, step), adds };
      return { symbol: "person", tone: "completed", says: events.stepApproved(who, step), adds };
    case "stepRejected":
      return { symbol: "rejected", tone: "rejected", says: events.stepRejected(who, step), adds };
    case "stepWaived":
      return { symbol: "waived", tone: "waived", says: events.stepWaived(who, step), adds };
    case "stepsSkipped":
      return { symbol: "skipped", says: events.stepsSkipped(names(entry.steps)), adds };
    case "stepsReset":
      return { symbol: "rewind", says: events.stepsReset(names(entry.steps)) };
    case "stepsCancelled":
      return { symbol: "cancelled", says: events.stepsCancelled(names(entry.steps)) };
    case "filesChanged":
      return { symbol: "folder", says: events.filesChanged(step, count), adds: lineCounts(entry.lines ?? {}) };
    case "checkpointMissed":
      return { symbol: "alert", tone: "refused", says: t.code.missing, adds };
    case "runMoved":
      return { symbol: "folder", tone: "waived", says: events.runMoved, adds };
    case "restoreBegan":
      return { symbol: "rewind", says: events.restoreBegan(who), adds: `stepgate restore ${run.id} ${entry.undo}` };
    case "filesRestored":
      return { symbol: "rewind", tone: "waived", says: events.filesRestored(who, count) };
    case "commitHeld":
      return { symbol: "waiting", tone: "waiting", says: t.code.commitWaits(itemName(entry)), adds };
    case "stepCommitted":
      return entry.id
        ? { symbol: "commit", tone: "completed", says: events.stepCommitted(step, entry.id.slice(0, 12)) }
        : { symbol: "commit", says: events.nothingCommitted(step) };
    case "filesProtected":
      return { symbol: "lock", says: events.filesProtected(step, count) };
    case "checksRan":
      return {
        symbol: "shield",
        says: events.checksRan(step),
        adds: checks.map(checkLine).join("\n"),
      };
    case "loopExpanded":
      return { symbol: "loop", says: events.loopExpanded(step, count) };
    case "stepsInserted":
      return { symbol: "loop", says: events.loopExpanded(step, count), adds: names(entry.labels) };
    case "stepsRemoved":
      return { symbol: "loop", tone: "waived", says: events.stepsRemoved(step) };
    case "itemsSkipped":
      return { symbol: "skipped", says: events.itemsSkipped(step, entry.items?.length ?? 0), adds };
    case "childStarted":
      return { symbol: "open", says: events.childStarted(step) };
    case "questionAsked":
      return { symbol: "waiting", tone: "waiting", says: events.questionAsked(step), adds };
    case "questionAnswered":
      return { symbol: "note", tone: "completed", says: events.questionAnswered(who, step), adds };
    case "commandRefused":
      return { symbol: "alert", tone: "refused", ...refusal(run, entry, who) };
    default:
      return ofAgents(entry, step, who);
  }
}

/**
 * @param {HistoryEntry} entry
 * @param {string} step
 * @param {Attempt | undefined} attempt
 * @returns {Telling}
 */
function success({ awaits_approval, verified }, step, attempt) {
  const { events } = t;
  if (awaits_approval) return { symbol: "waiting", tone: "waiting", says: events.stepWaits(step) };
  if (verified) return { symbol: "verified", tone: "verified", says: events.stepVerified(step) };
  if (attempt?.isTask) return { symbol: "completed", tone: "completed", says: events.stepDone(step) };
  return { symbol: "completed", tone: "reported", says: events.stepReported(step) };
}

/**
 * @param {HistoryEntry} entry
 * @param {string} step
 * @param {string} who
 * @returns {Telling}
 */
function ofAgents(entry, step, who) {
  const { events } = t.agents;
  const { type, text: adds, call = {}, budget } = entry;
  switch (type) {
    case "agentRan":
      return { symbol: "agent", says: events.ran(t.quote(call.agent ?? ""), step), adds: callFacts(call) };
    case "agentCorrected":
      return { symbol: "alert", tone: "refused", says: events.corrected(step), adds };
    case "workHeld":
      return {
        symbol: "waiting",
        tone: "waiting",
        says: t.agents.heldUp[entry.obstacle?.cause ?? "cannot_start"](step),
        adds: adds && withCode(adds),
      };
    case "holdLifted":
      return { symbol: "person", says: events.lifted(who, step) };
    case "budgetSet":
      return { symbol: "person", says: events.budgetSet[budget?.scope ?? "run"](who, amountsOf(budget?.limits ?? {})) };
    case "carrierChanged":
      return entry.carried
        ? { symbol: "start", says: events.resumed }
        : { symbol: "interrupted", tone: "interrupted", says: events.carrierLost };
    case "runTakenOver":
      return { symbol: "person", tone: "waived", says: events.attended };
    case "folderPrepared":
      return { symbol: "folder", says: events.prepared };
    case "landingEnded":
      return { symbol: "folder", says: entry.text ?? "" };
    case "noticeEnded":
      return { symbol: "bell", tone: "refused", says: events.undelivered, adds };
    default:
      return { symbol: "note", says: entry.step === undefined ? type : `${step}: ${type}` };
  }
}

/**
 * @param {OpenRun} run
 * @param {HistoryEntry} entry
 * @param {string} who
 */
function refusal(run, { command = "", code, step, steps: active = [], text }, who) {
  const stageOf = (/** @type {string | undefined} */ id) => run.planned.get(id ?? "")?.stage ?? Number.NaN;
  const name = step === undefined ? "" : t.quote(step);
  const wasEarly = command === "reportStep" && code === "step_not_active" && stageOf(step) > stageOf(active[0]);
  return wasEarly
    ? { says: t.events.reportedEarly(name, names(active)) }
    : { says: t.events.refused(who, t.commands[command] ?? command, name), adds: text };
}

/**
 * @param {HistoryEntry} entry
 * @returns {Telling}
 */
function jump({ steps = [], to, granted = [] }) {
  const senders = new Set(granted.map(({ from }) => from));
  const others = steps.filter((step) => !senders.has(step));
  const dropped = others.length > 0 ? t.events.jumpDropped(names(others)) : "";
  if (senders.size === 0) return { symbol: "jump", says: dropped };
  return { symbol: "jump", tone: "waived", says: t.events.jumpTaken(names([...senders]), names(to)), adds: dropped };
}

/** @param {NonNullable<HistoryEntry["checks"]>[number]} check */
function checkLine({ command, passed, expect }) {
  const demand = expect ? ` · ${passed ? t.check.failedAsExpected : t.check.hadToFail}` : "";
  return `${passed ? "✓" : "✗"} ${command}${demand}`;
}
