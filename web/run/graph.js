import { moveWithArrows } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { guard, html, nothing, svg } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { gateMarks } from "./definition.js";
import { jumpRoute, layOut } from "./layout.js";
import { choose, stepLabel, stepState, stepTime, stepTone } from "./parts.js";

const GROUP_COLOURS = 5;

/** @typedef {import("./layout.js").Layout} Layout */

/** @type {{ plan: Plan, room: number, layout: Layout } | undefined} */
let latest;

/**
 * @param {OpenRun} run
 * @param {string} shown  The step in the panel.
 */
export function graph(run, shown) {
  const room = document.querySelector(".view")?.clientWidth;
  // The first drawing only makes the box that is to be measured.
  if (!room) return redraw();
  const { plan } = run;
  if (latest?.plan !== plan || latest.room !== room) latest = { plan, room, layout: layOut(plan, room) };
  const { layout } = latest;
  const isReached = (/** @type {string} */ id) => !["pending", "skipped"].includes(run.steps.get(id)?.status ?? "");
  return html`<div class="graph" role="group" aria-label=${t.views.plan} @keydown=${moveWithArrows}>
    <div class="canvas" .style=${`width: ${layout.width}px; height: ${layout.height}px`}>
      ${guard([layout], () => frames(layout))}
      <svg width=${layout.width} height=${layout.height} aria-hidden="true">
        ${guard([layout, run.revision], () => edges(layout, isReached))}${jumps(run, layout)}
      </svg>
      ${plan.steps.map((planned) => {
        const step = run.steps.get(planned.id);
        const isShown = planned.id === shown;
        const ticking = step && !step.ended_at && stepTime(step);
        return guard([layout, step, isShown, ticking], () => step && node(step, planned, layout, isShown));
      })}
    </div>
  </div>`;
}

/** @param {import("./layout.js").Box} box */
function placed({ x, y, width, height }) {
  return `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
}

/** @param {Layout} layout */
function frames({ stages }) {
  return stages
    .filter(({ isFramed }) => isFramed)
    .map(
      (stage, at) => html`<div class="frame hue-${at % GROUP_COLOURS}" .style=${placed(stage)}>
        <p><strong>${stage.group}</strong><span>${t.inParallel(stage.steps.length)}</span></p>
      </div>`,
    );
}

/**
 * Lines of one kind are one path, however many there are.
 * @param {Layout} layout
 * @param {(id: string) => boolean} isReached
 */
function edges(layout, isReached) {
  const kinds = Map.groupBy(
    layout.edges,
    ({ from, to, isOptional }) =>
      `${from.some(isReached) && to.some(isReached) ? "taken" : ""} ${isOptional ? "optional" : ""}`,
  );
  return [...kinds].map(
    ([kind, lines]) => svg`<path class="edge ${kind}" d=${lines.map(({ path }) => path).join("")} />`,
  );
}

/**
 * @param {OpenRun} run
 * @param {Layout} layout
 */
function jumps(run, layout) {
  return [...run.attempts.jumps.values()].map(({ from, to, times }, lane) => {
    const [source, target] = [run.planned.get(from), run.planned.get(to)];
    if (!source || !target) return nothing;
    const { path, x, y } = jumpRoute(layout, source, target, lane);
    return svg`<g class="jump">
      <title>${t.events.jumpTaken(t.quote(from), t.quote(to))}</title>
      <path d=${path} /><rect x=${x - 13} y=${y - 8} width="26" height="16" rx="8" /><text x=${x} y=${y + 4}>×${times}</text>
    </g>`;
  });
}

/**
 * @param {StepState} step
 * @param {PlanStep} plan
 * @param {Layout} layout
 * @param {boolean} isShown
 */
function node(step, plan, { nodes }, isShown) {
  const { id, status, attempt, visits, loop, child } = step;
  const box = nodes.get(id);
  const facts = [
    plan.task && (status === "completed" || status === "pending") && !step.waived && !step.verified
      ? plan.task.type
      : stepLabel(step, plan),
    loop ? `${loop.done}/${loop.total}` : plan.task?.loop && t.loop,
    attempt > 1 && t.attemptOf(attempt, plan.maxAttempts),
    visits > 1 && t.visit(visits),
  ].filter(Boolean);
  const hidden = facts[0] === plan.task?.type ? html`<span class="unseen">${t.states[status]}</span>` : nothing;
  return html`<div class="node is-${status} tone-${stepTone(step, plan)} ${plan.task?.loop ? "looping" : ""}" .style=${box && placed(box)}>
    <button type="button" data-stop aria-current=${isShown} tabindex=${isShown ? 0 : -1} @click=${() => choose(id)}>
      ${icon(stepState(step))}
      <span class="name" title=${id}>${id}</span>
      <span class="gates">${gateMarks(plan)}</span>
      <span class="state">${hidden}${facts.join(" · ")}</span>
      <span class="time">${stepTime(step)}</span>
    </button>
    ${child ? html`<a class="icon-button" href=${linkToRun(child)} aria-label=${t.openChild} title=${t.openChild}>${icon("open")}</a>` : nothing}
  </div>`;
}
