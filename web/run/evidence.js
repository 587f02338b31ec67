// What commands printed: a finished check's evidence, and a running command's output as it comes.
import { liveOutput } from "../data/live.js";
import { duration } from "../lib/format.js";
import { icon, mark } from "../lib/icons.js";
import { html, noChange, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { asPrinted } from "./output.js";
import { fold, whole } from "./parts.js";

const LINES_IN_SIGHT = 15;

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 * @param {"decision" | "panel"} where  A check that passed is open only where somebody must weigh it.
 */
export function evidence(run, { checks, step, result }, where) {
  const isOutdated = Boolean(run.steps.get(step)?.outdated);
  // A decision shows only the last round of checks, since any earlier failure has been mended.
  return checks.slice(where === "decision" ? -1 : 0).map((entry) =>
    whole(run, entry, (event) =>
      (("evidence" in event && event.evidence) || []).map((check, at) => {
        const { passed = false } = entry.checks?.[at] ?? {};
        const key = `check ${where} ${entry.revision} ${at}`;
        // An earlier release ran it in a shell that can hide a failure.
        const isLax = check.met === undefined && result?.type === "stepSucceeded" && !result.verified;
        // A decision has the tests in lists of its own.
        const open = !passed || (where === "decision" && !check.tests);
        return fold(run, { key, kind: "check", open }, summary(check, passed, step, isOutdated || isLax), () =>
          printed(check),
        );
      }),
    ),
  );
}

/** @param {Evidence} check */
function printed({ output, failureLines, tests }) {
  // A list of tests has what matters first, so it opens at its top.
  if (tests && output) return terminal(output, "from-top");
  if (!output.trim()) return html`<p class="quiet">${t.printedNothing}</p>`;
  if (!failureLines || output.split("\n").length <= LINES_IN_SIGHT) return terminal(asPrinted(output));
  return html`<p class="quiet">${t.looksLikeFailure}</p>${terminal(asPrinted(failureLines.join("\n")))}
    <p class="quiet">${t.endOfOutput}</p>${terminal(asPrinted(output))}`;
}

/**
 * @param {Evidence} check
 * @param {boolean} passed
 * @param {string} reported  The step whose report was being checked.
 * @param {boolean} isWeak  Its pass does not vouch for the files as they are.
 */
function summary({ step, command, exitCode, timedOut, durationMs, expect, contains, tests }, passed, reported, isWeak) {
  const facts = [
    step !== reported && t.recheckOf(step),
    !tests && (timedOut ? t.timedOut : exitCode === null ? t.cutShort : t.exitCode(exitCode)),
    duration(durationMs),
  ];
  const demands = [
    tests && t.gates[tests.gate],
    expect && (passed ? t.check.failedAsExpected : t.check.hadToFail),
    contains && (passed ? t.check.printed : t.check.hadToPrint)(contains),
  ].filter(Boolean);
  return html`${passed && isWeak ? mark("completed", "reported") : mark(passed ? "verified" : "failed")}
    <span class="command"><code>${command}</code>${demands.length > 0 ? html`<small>${demands.join(" · ")}</small>` : nothing}</span>
    <span class="aside">${facts.filter(Boolean).join(" · ")}</span>`;
}

/**
 * @param {OpenRun} run
 * @param {Attempt} attempt
 */
export function running(run, attempt) {
  const text = liveOutput(run, attempt);
  if (text === undefined) return nothing;
  const id = `live-${attempt.ticket}`;
  return html`<div class="live" id=${id}>
    <h3 class="label tone-running">${icon("running")}${t.liveOutput}</h3>
    ${terminal(isBeingRead(id) ? noChange : asPrinted(text))}
  </div>`;
}

/**
 * New output waits while the reader has scrolled up in the old, or selected some of it.
 * @param {string} id
 */
function isBeingRead(id) {
  const box = document.querySelector(`#${id} .terminal`);
  const selection = getSelection();
  return box && (box.scrollTop < -1 || (selection && !selection.isCollapsed && selection.containsNode(box, true)));
}

/** @param {View} text */
function terminal(text, kind = "") {
  return html`<div class="terminal ${kind}" tabindex="0" role="group" aria-label=${t.output}><pre>${text}</pre></div>`;
}
