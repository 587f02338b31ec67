// Whether a completed run is proved, and if not, why and what mends it.
import { standingOf } from "../data/live.js";
import { copyable, withCode } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { fold, names } from "./parts.js";
import { testLists } from "./tests.js";

/** @typedef {import("../../src/view/standing.ts").Judged} Judged */

/** Only the tip of a branch gets the green shield. */
const LOOKS = /** @type {const} */ ({
  proved: ["verified", "verified"],
  provedEarlier: ["running", "shield"],
  provedOnceCommitted: ["running", "commit"],
  unchecked: ["waiting", "queued"],
  unproved: ["failed", "failed"],
});
const SHORT_ID = 7;

/**
 * The proof in a few words. It needs no open run, so a row of a list can show it.
 * @param {Pick<Standing, "state"> & { commit?: string }} standing
 */
export function proofBadge(standing) {
  const [tone, symbol] = looksOf(standing);
  const { state, commit } = standing;
  const label = state === "provedEarlier" && commit ? t.proof.provedAs(short(commit)) : t.proof.states[state];
  return html`<span class="badge tone-${tone}">${icon(symbol)}${label}</span>`;
}

/** @param {OpenRun} run */
export function proofCard(run) {
  const end = run.card.status === "completed" && run.history.findLast(({ type }) => type === "runEnded");
  const isAsked = end && run.hasHistory && run.plan.kind === "steps" && !run.card.parent;
  const standing = isAsked ? standingOf(run.id, end) : undefined;
  confirmSteps(run, standing && "confirmed" in standing ? standing.confirmed : []);
  if (!standing || standing.state === "unfinished") return nothing;
  return html`<section class="proof-card tone-${looksOf(standing)[0]}" aria-label=${t.proof.title}>
    <header><h2>${proofBadge(standing)}</h2><p role="status">${lead(run, standing)}</p></header>
    ${"where" in standing && standing.state !== "unprovable" ? details(run, standing) : nothing}
  </section>`;
}

/**
 * An outdated step counts as verified only while the proof holds, since the proof ran its checks on the final files.
 * @param {OpenRun} run
 * @param {string[]} confirmed
 */
function confirmSteps({ steps, reading }, confirmed) {
  const ids = new Set(confirmed);
  for (const step of steps.values()) {
    if (step.outdated === undefined || step.outdated !== ids.has(step.id)) continue;
    steps.set(step.id, { ...step, outdated: !step.outdated });
    reading.set("confirmed", confirmed);
  }
}

/** @param {Pick<Standing, "state">} standing */
function looksOf({ state }) {
  return state in LOOKS
    ? LOOKS[/** @type {keyof typeof LOOKS} */ (state)]
    : /** @type {const} */ (["pending", "shield"]);
}

function short(id = "") {
  return id.slice(0, SHORT_ID);
}

/**
 * @param {OpenRun} run
 * @param {Standing} standing
 */
function lead(run, standing) {
  if ("cause" in standing) return t.proof.unjudged[standing.state](standing.cause);
  if (!("where" in standing)) return t.proof.noRepository;
  const { state, where, commit } = standing;
  const branch = run.card.branch ?? "HEAD";
  if (state === "unprovable") return withCode(t.proof.unprovable);
  switch (where.at) {
    case "tip":
      return t.proof.atTip(short(commit), branch);
    case "commit":
      return `${t.proof.inCommit(short(commit))} ${where.tip ? t.proof.movedOn(branch, short(where.tip)) : ""}`;
    case "folder":
      return state === "provedOnceCommitted" ? t.proof.commitIt : t.proof.uncommitted;
    case "checkpoint":
      return `${t.proof.inNoCommit} ${where.differing.length > 0 ? t.proof.changedSince(names(where.differing)) : ""}`;
  }
}

/**
 * @param {OpenRun} run
 * @param {Judged} standing
 */
function details(run, standing) {
  const { missing, tests, base, tree, facts } = standing;
  const rest = facts.filter(({ isStressed }) => !isStressed);
  return html`<div class="proof-body">
    ${missing.map((gap) => html`<p class="gap">${withCode(spelt(gap))}</p>`)}
    ${mend(run, standing)}
    ${tests ? testLists(run, "proof", tests, { from: [base], to: tree }, ["shown"]) : nothing}
    ${facts.filter(({ isStressed }) => isStressed).map(fact)}
    ${fold(run, { key: "proof", kind: "plain", open: false }, t.proof.more, () => rest.map(fact))}
  </div>`;
}

/**
 * @param {OpenRun} run
 * @param {Judged} standing
 */
function mend(run, { mend, where, commit }) {
  /** @type {(text: string, command?: string) => View} */
  const advice = (text, command) => html`<p class="mend">${text} ${command ? copyable(command) : nothing}</p>`;
  if (mend === "rewind" || mend === "newRun") return advice(t.proof.mends[mend]);
  if (where.at === "checkpoint") return advice(t.proof.mends.recover, `stepgate diff ${run.id}`);
  if (!mend) return nothing;
  return commit
    ? advice(t.proof.mends.prove, `stepgate proof ${commit.slice(0, 12)}`)
    : advice(t.proof.mends.commitAndProve, "stepgate proof");
}

/** @param {Judged["facts"][number]} fact */
function fact({ text, items = [] }) {
  return html`<div class="fact"><p>${spelt(text)}</p>${items.map((item) => html`<p class="quiet">${spelt(item)}</p>`)}</div>`;
}
