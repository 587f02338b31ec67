// What a person should know about a run as a whole, above all when it will not move without them.
import { resumeButton } from "../batch/orders.js";
import { connection } from "../data/connection.js";
import { awaitsTurn, lacksCarrier, unservedFolder } from "../data/live.js";
import { changedFiles } from "../diff/files.js";
import { copyable, notice, withCode } from "../lib/controls.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { go, linkToRun, place } from "../lib/place.js";
import { t } from "../text/text.js";
import { copyResumePrompt } from "./actions.js";
import { fold, headline, listed, names, whole } from "./parts.js";

const REPORTS = new Set(["stepNoted", "workClaimed", "stepSucceeded", "stepFailed"]);
const AFTER_RESTORE = new Set(["filesRestored", "stepSucceeded", "stepFailed"]);

/** @param {OpenRun} run */
export function notices(run) {
  const { status, reason, declined, interrupted, updated_at, parent, read_only, unattended, revival } = run.card;
  const failed = [...run.steps.values()].filter((step) => step.status === "failed" && !step.items);
  const [first] = failed;
  const resume = html`<button type="button" class="button small" @click=${() => copyResumePrompt(run)}>${icon("copy")}${t.copyResume}</button>`;
  const showFailed = first && showStep(first);
  const aboveFailure = [...run.steps.values()].find(({ failing_children }) => failing_children);
  const unserved = unservedFolder(run);
  const openParent =
    parent && html`<a class="button small" href=${linkToRun(parent, run.parentStep)}>${t.openParent}</a>`;
  const idle = duration(Date.now() - Date.parse(updated_at), 1);
  return html`<div class="notices" aria-live="polite">
    ${parent ? notice("pending", "open", t.childRun, openParent) : nothing}
    ${read_only ? notice("pending", "lock", t.readOnly) : nothing}
    ${fileNotices(run)}${waivers(run)}
    ${status === "failed" ? notice("failed", "failed", headline(reason ?? t.states.failed), showFailed) : nothing}
    ${status !== "failed" && first && run.plan.kind === "blocks" ? notice("failed", "failed", (status === "completed" ? t.blocksFailed : t.blocksHaveFailed)(failed.length), showFailed) : nothing}
    ${aboveFailure ? notice("failed", "failed", t.childFailed(aboveFailure.id), showStep(aboveFailure)) : nothing}
    ${status === "cancelled" && reason ? notice("cancelled", "cancelled", (declined ? t.batch.declined : t.cancelledBecause)(reason)) : nothing}
    ${unserved ? notice("interrupted", "interrupted", html`${withCode(t.startServer)} <code>${unserved}</code>`) : nothing}
    ${lacksCarrier(run) ? notice("interrupted", "interrupted", html`${t.agents.noCarrier} ${copyable(`stepgate resume ${run.id}`)}`, connection.lost ? nothing : resumeButton([run.card], t.batch.orders.resume, "small")) : nothing}
    ${awaitsTurn(run) ? notice("queued", "queued", t.agents.awaitsTurn) : nothing}
    ${interrupted && !parent && !unserved && !revival ? notice("interrupted", "interrupted", t.interruptedFor(idle), resume) : nothing}
    ${!interrupted && !unattended && agentIsUnaware(run) ? notice("running", "note", t.tellAgent, resume) : nothing}
  </div>`;
}

/** @param {StepState} step */
function showStep({ id }) {
  // The view of the changes has no panel.
  const show = () => go({ step: id, view: place.view === "changes" ? "" : place.view });
  return html`<button type="button" class="button small" @click=${show}>${t.showStep}</button>`;
}

/**
 * Whoever approves a later step, or finds the run completed, may not be the person who waived.
 * @param {OpenRun} run
 */
function waivers(run) {
  const ids = [...run.steps.values()].filter(({ waived }) => waived).map(({ id }) => id);
  if (ids.length === 0) return nothing;
  return notice("waived", "waived", `${t.waivedSteps(names(ids))} ${run.hasCheckpoints ? t.code.waivesProof : ""}`);
}

/** @param {OpenRun} run */
function fileNotices(run) {
  const { id, history, makesCommits } = run;
  const missed = history.findLast(({ type }) => type === "checkpointMissed");
  const unstored = history.findLast(({ type, count }) => type === "checkpointTaken" && count !== undefined);
  const first = history.find(({ type }) => type === "checkpointTaken");
  const between = history.filter(({ between_steps }) => between_steps);
  const restore = history.findLast(({ type }) => type === "restoreBegan");
  const next = restore && history.slice(history.lastIndexOf(restore)).filter(({ type }) => AFTER_RESTORE.has(type));
  const undo = html` <code>stepgate restore ${id} ${restore?.undo}</code>`;
  return html`${missed ? notice("waiting", "alert", `${t.code.missing} ${missed.text}`) : nothing}
    ${unstored?.count ? notice("pending", "alert", `${t.code.notStored(unstored.count)} ${unstored.text}`, filesOf(run, unstored, "unstored")) : nothing}
    ${first?.uncommitted ? notice("pending", "alert", `${t.code.beganWith} ${first.uncommitted}${makesCommits ? `. ${t.code.leftOut}` : ""}`, filesOf(run, first, "uncommitted")) : nothing}
    ${between.map((entry) => notice("waiting", "alert", `${t.code.betweenSteps} ${entry.between_steps}`, filesOf(run, entry, "betweenSteps")))}
    ${next?.length === 0 ? notice("waiting", "alert", html`${t.code.restoreUnfinished}${undo}`) : nothing}
    ${next?.at(-1)?.type === "filesRestored" ? notice("pending", "rewind", html`${t.code.restored}${undo}`) : nothing}`;
}

/**
 * A notice names only the first few files.
 * @param {OpenRun} run
 * @param {HistoryEntry} checkpoint
 * @param {"unstored" | "uncommitted" | "betweenSteps"} which
 */
function filesOf(run, checkpoint, which) {
  const key = `${which} ${checkpoint.revision}`;
  return fold(run, { key, kind: "plain", open: false }, t.code.showFiles, () =>
    whole(run, checkpoint, (event) => {
      const list = event.type === "checkpointTaken" && event[which];
      return list && ("to" in list ? changedFiles(run, key, list) : listed(run, t.code.unstored, "chips", list.files));
    }),
  );
}

/**
 * No agent was waiting when this page moved the run, and none has reported since.
 * @param {OpenRun} run
 */
function agentIsUnaware(run) {
  if (!run.reading.get("unheard", false) || run.card.status !== "running" || run.plan.kind !== "steps") return false;
  const last = run.history.findLast(
    ({ by, type, step = "" }) =>
      by || (REPORTS.has(type) && !run.planned.get(step)?.task && !run.planned.get(step)?.forEach),
  );
  return last?.by?.kind === "person";
}
