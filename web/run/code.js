// What a run did to its files: in one attempt, since the last approval, and in all.
import { presentFiles, runChanges } from "../data/live.js";
import { changedFiles, lineCounts } from "../diff/files.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { fold, names, whole } from "./parts.js";

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function attemptChanges(run, { changes, start }) {
  if (!changes) return nothing;
  if (!changes.count) return html`<p class="quiet">${t.code.noneChanged}</p>`;
  const key = `changes ${start.ticket}`;
  const summary = html`${t.code.filesChanged(changes.count)}${lineCounts(changes.lines ?? {})}`;
  return fold(run, { key, kind: "plain", open: false }, summary, () =>
    whole(run, changes, (event) => event.type === "filesChanged" && changedFiles(run, key, event)),
  );
}

/** @param {OpenRun} run */
export function allChanges(run) {
  const { value, error } = runChanges(run);
  if (error) return html`<p class="quiet">${error}</p>`;
  if (!value) return html`<p class="quiet">${t.loading}</p>`;
  return value.files.length > 0 ? changedFiles(run, "all", value) : html`<p class="quiet">${t.code.noneChanged}</p>`;
}

/**
 * The files that a decision is about. They stay as they were first shown until the reader asks for newer ones, so a click
 * never approves what appeared a moment before it.
 */
export class ReviewedFiles {
  /**
   * @param {OpenRun} run
   * @param {Attempt} attempt
   */
  constructor(run, attempt) {
    this.run = run;
    this.review = attempt.review;
    this.sinceRejection = run.attempts.sinceRejection(attempt.step);
    const stage = run.planned.get(attempt.step)?.stage ?? 0;
    /** No step so far was to change a file, as when a plan is approved. */
    this.isBeforeWork = run.plan.steps.every((step) => step.readOnly || step.stage > stage);
    this.isFromCommit = Boolean(attempt.held?.count);
    this.key = `review ${attempt.ticket} ${attempt.spans.length}`;
    /** @type {Fetched<Present>} */
    const { value, error } = run.hasCheckpoints ? presentFiles(run, attempt) : { value: {} };
    this.latest = value;
    this.error = error;
    this.shown = this.latest && run.reading.get(this.key, this.latest);
  }

  get tree() {
    return this.shown?.tree;
  }

  get isEmpty() {
    return this.review?.count === 0 && !this.shown?.since_report;
  }

  get mayBeApproved() {
    const hasDiff = !this.review || this.run.event(this.review).event !== undefined;
    return hasDiff && this.shown !== undefined && !this.shown.forbidden && this.tree === this.latest?.tree;
  }

  /** @param {LineComments} [comments] */
  view(comments) {
    const { run, review, key, shown, latest, error } = this;
    const since = shown?.since_report;
    const refresh = html`<button type="button" class="button small" @click=${() => run.reading.set(key, latest)}>${t.code.showLatest}</button>`;
    const isFirst = !run.history.some(
      ({ type, revision }) => type === "stepApproved" && revision < (review?.revision ?? Infinity),
    );
    /** @param {RunEvent} event */
    const diff = (event) =>
      event.type === "reviewPrepared" && event.files.length > 0
        ? changedFiles(run, key, event, comments)
        : this.isBeforeWork
          ? html`<p class="quiet">${t.code.noneChanged}</p>`
          : warning(isFirst ? t.code.noneSinceStart : t.code.noneSinceApproval);
    const redone = this.#changesSinceRejection();
    const redoneView = () => html`<div class="since-rejection">
      <h3 class="label">${t.code.sinceRejection}</h3>
      ${redone?.value ? changedFiles(run, `${key} redone`, redone.value, comments) : html`<p class="quiet">${redone?.error ?? t.loading}</p>`}
    </div>`;
    const heading = this.isFromCommit ? t.code.sinceCommit : isFirst ? t.code.sinceStart : t.code.sinceApproval;
    return html`${!shown && error ? warning(`${t.code.unread} ${error}`) : nothing}
      ${this.tree === latest?.tree ? nothing : warning(t.code.changedMeanwhile, refresh)}
      ${since ? html`<div class="since-report">${warning(`${t.code.changedSinceReport} ${effectOfApproval(shown)}`)}${changedFiles(run, `${key} ${since.to}`, since, comments)}</div>` : nothing}
      ${redone?.isEmpty ? warning(t.code.noneSinceRejection) : redone && !redone.isWhole ? redoneView() : nothing}
      <h3 class="label">${redone?.isWhole ? t.code.sinceRejection : heading}</h3>
      ${review ? whole(run, review, diff) : warning(t.code.noCheckpoint)}`;
  }

  /**
   * Shown apart, since the whole diff does not tell whether the agent did as it was asked.
   * @returns {Fetched<ChangeList> & { isEmpty?: boolean, isWhole?: boolean } | undefined}
   */
  #changesSinceRejection() {
    if (!this.sinceRejection || !this.review || this.isBeforeWork) return undefined;
    const { from, to, isSame } = this.sinceRejection;
    /** @type {Fetched<ChangeList>} */
    const { value, error } = isSame ? {} : this.run.fetched("work", { from, to });
    const { event } = this.run.event(this.review);
    const isWhole = event?.type === "reviewPrepared" && event.from === value?.from;
    return { value, error, isWhole, isEmpty: isSame || value?.files.length === 0 };
  }
}

/** @param {Present} present */
function effectOfApproval({ forbidden, checks_again }) {
  return forbidden ? t.code.forbids(names(forbidden)) : checks_again ? t.code.checksThem : t.code.acceptsThem;
}

/**
 * @param {string} text
 * @param {View} [action]
 */
function warning(text, action) {
  return html`<div class="notice tone-waiting" role="status">${icon("alert")}<p>${text}</p>${action}</div>`;
}
