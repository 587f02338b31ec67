import { loopProgress } from "../data/loops.js";
import { meter, moveWithArrows } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { guard, html, nothing, repeat, svg } from "../lib/lit.js";
import { linkToRun } from "../lib/place.js";
import { redraw } from "../lib/redraw.js";
import { t } from "../text/text.js";
import { gateMarks } from "./definition.js";
import { itemHeading } from "./items.js";
import { ITEM_HEADING, layOut } from "./layout.js";
import { outline } from "./outline.js";
import { choose, jointState, stepLabel, stepState, stepTime, stepTone } from "./parts.js";
import { ways } from "./ways.js";

const GROUP_COLOURS = 5;

/**
 * @typedef {import("./layout.js").Layout} Layout
 * @typedef {import("./outline.js").Part} Part
 */

/** @type {{ plan: Plan, shape: string, layout: Layout } | undefined} */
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
  const parts = outline(run, shown);
  const shape = JSON.stringify([room, parts.map((part) => [part.steps.length, part.kind, showsSteps(part)])]);
  if (latest?.plan !== plan || latest.shape !== shape) latest = { plan, shape, layout: layOut(plan, parts, room) };
  const { layout } = latest;
  const isReached = (/** @type {string} */ id) => !["pending", "skipped"].includes(run.steps.get(id)?.status ?? "");
  const stops = parts.flatMap((part) => [
    ...(part.kind === "stage" ? [] : [part]),
    ...(showsSteps(part) ? part.steps : []),
  ]);
  return html`<div class="graph" role="group" aria-label=${t.views.plan} @keydown=${moveWithArrows}>
    <div class="canvas" .style=${`width: ${layout.width}px; height: ${layout.height}px`}>
      ${guard([layout, run.revision], () => [itemFrames(run, parts, layout), frames(layout)])}
      <svg width=${layout.width} height=${layout.height} aria-hidden="true">
        ${guard([layout, run.revision, shown], () => [edges(layout, isReached), ways(run, parts, layout, shown)])}
      </svg>
      ${repeat(
        stops,
        (stop) => ("kind" in stop ? `item ${stop.id}` : `step ${stop.id}`),
        (stop) => {
          if ("kind" in stop) return heading(run, stop, layout, shown);
          const step = run.steps.get(stop.id);
          const isShown = stop.id === shown;
          const ticking = step && !step.ended_at && stepTime(step);
          const drawnFrom = [layout, step, isShown, ticking, stop.forEach && run.revision];
          return guard(drawnFrom, () => step && node(run, step, stop, layout, isShown));
        },
      )}
    </div>
  </div>`;
}

/** @param {Part} part */
function showsSteps(part) {
  return part.kind === "stage" || (part.kind === "item" && part.isOpen);
}

/**
 * @param {OpenRun} run
 * @param {Exclude<Part, { kind: "stage" }>} part
 * @param {Layout} layout
 * @param {string} shown
 */
function heading(run, part, { headings }, shown) {
  const box = headings.get(part.id);
  const hidesShown = !showsSteps(part) && part.steps.some(({ id }) => id === shown);
  return box && itemHeading(run, part, placed({ ...box, height: ITEM_HEADING }), hidesShown);
}

/**
 * @param {OpenRun} run
 * @param {Part[]} parts
 * @param {Layout} layout
 */
function itemFrames(run, parts, { headings }) {
  return parts.map(({ kind, id, steps }) => {
    const box = kind !== "stage" && headings.get(id);
    if (!box) return nothing;
    const { state, tone } = jointState(run, steps);
    return html`<div class="item-frame is-${state} tone-${tone}" .style=${placed(box)}></div>`;
  });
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
        <p><strong>${groupName(stage)}</strong><span>${t.inParallel(stage.steps.length)}</span></p>
      </div>`,
    );
}

/**
 * Inside an item's frame, the name goes without the item's prefix.
 * @param {import("./layout.js").Stage} stage
 */
function groupName({ group, steps: [first] }) {
  return first?.ofItem ? group?.slice(first.id.length - first.ofItem.plainId.length) : group;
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
 * @param {StepState} step
 * @param {PlanStep} plan
 * @param {Layout} layout
 * @param {boolean} isShown
 */
function node(run, step, plan, { nodes }, isShown) {
  const { id, status, attempt, visits, loop, child } = step;
  const box = nodes.get(id);
  const isLoop = Boolean(plan.forEach ?? plan.task?.loop);
  const items = loopProgress(run, id);
  const facts = [
    plan.task && (step.basis === "ran" || status === "pending") && !step.failing_children
      ? plan.task.type
      : stepLabel(step, plan),
    items ? t.itemsDone(items) : loop ? `${loop.done}/${loop.total}` : isLoop && t.loop,
    attempt > 1 && t.attemptOf(attempt, plan.maxAttempts),
    visits > 1 && t.visit(visits),
  ].filter(Boolean);
  const hidden = facts[0] === plan.task?.type ? html`<span class="unseen">${t.states[status]}</span>` : nothing;
  return html`<div class="node is-${status} tone-${stepTone(run, step)} ${isLoop ? "looping" : ""}" .style=${box && placed(box)}>
    <button type="button" data-stop aria-current=${isShown} tabindex=${isShown ? 0 : -1} @click=${() => choose(id)}>
      ${icon(stepState(step))}
      <span class="name" title=${id}>${plan.ofItem?.plainId ?? id}</span>
      ${plan.ofItem?.number ? html`<span class="unseen">${t.item(String(plan.ofItem.number))}</span>` : nothing}
      <span class="gates">${items?.total ? meter(items.done, items.total) : gateMarks(plan)}</span>
      <span class="state">${hidden}${facts.join(" · ")}</span>
      <span class="time">${stepTime(step)}</span>
    </button>
    ${child ? html`<a class="icon-button" href=${linkToRun(child)} aria-label=${t.openChild} title=${t.openChild}>${icon("open")}</a>` : nothing}
  </div>`;
}
