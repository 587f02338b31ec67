// The lines beside the plan: routes and `on_failure` as the workflow declares them, and the jumps that were taken.
import { nothing, svg } from "../lib/lit.js";
import { t } from "../text/text.js";

const CLEARANCE = 18;
const LANE = 9;
const LANES = 3;
const OFF_CENTRE = 9;
const LABEL_LINE = 14;
const LABEL_CHARACTER = 6.5;
const SHORTEST_LABEL = 7;

/**
 * @typedef {{ from: string, to: string, label?: string, times?: number }} Way
 * @typedef {import("./layout.js").Layout} Layout
 */

/**
 * @param {OpenRun} run
 * @param {import("./outline.js").Part[]} parts
 * @param {Layout} layout
 * @param {string} shown  The step in the panel.
 */
export function ways(run, parts, layout, shown) {
  // Every item has the same ways, so only one shows them.
  const atHand = parts.filter((part) => part.kind === "item" && part.isOpen && part.isAtHand);
  const chosen = atHand.filter(({ steps }) => steps.some(({ id }) => id === shown));
  const declaring = [...parts.filter(({ kind }) => kind === "stage"), ...(chosen.length > 0 ? chosen : atHand)];
  const declared = declaring.flatMap(({ steps }) => steps).flatMap((step) => declaredBy(run, step));
  const placed = [...declared, ...run.attempts.jumps.values()].flatMap((way) => {
    const [start, end] = [layout.ports.get(way.from), layout.ports.get(way.to)];
    // What happened inside a folded item is not drawn.
    if (!start || !end || (start === end && !layout.nodes.has(way.from))) return [];
    return { ...way, start, end, ends: `${start.y} ${end.y}` };
  });
  const lines = [...Map.groupBy(placed, ({ ends }) => ends).values()].flatMap((same) => {
    const [first] = same;
    if (!first) return [];
    const label = [...new Set(same.flatMap((way) => way.label ?? []))].join(t.comma);
    const times = same.reduce((sum, way) => sum + (way.times ?? 0), 0);
    // Each end keeps to the side that faces the other, so a chain of ways back does not cross itself.
    const offset = first.end.y > first.start.y ? OFF_CENTRE : -OFF_CENTRE;
    const [y1, y2] = [first.start.y + offset, first.end.y - offset];
    return { ...first, label, times, y1, y2, top: Math.min(y1, y2), bottom: Math.max(y1, y2), lane: 0 };
  });
  // Short lines keep to the inside, so that few cross.
  lines.sort((a, b) => a.bottom - a.top - (b.bottom - b.top));
  const drawn = lines.map((line, at) => {
    const { from, to, start, end, label, times, y1, y2, top, bottom } = line;
    const inside = lines.slice(0, at).filter((other) => other.top <= bottom && other.bottom >= top);
    line.lane = Math.max(-1, ...inside.map(({ lane }) => lane)) + 1;
    const passed = [...layout.stages, ...layout.headings.values()].filter(
      ({ y, height }) => y <= bottom && y + height >= top,
    );
    const x = Math.max(...passed.map((box) => box.x + box.width)) + CLEARANCE + (line.lane % LANES) * LANE;
    const turn = 8 * Math.sign(y2 - y1);
    const middle = (y1 + y2) / 2;
    // Captions of ways that leave together are stacked, and that of a way back to its own step clears the count.
    const stacked = inside.filter((other) => other.y1 === y1 && other.start !== other.end).length;
    const captionY = y1 + turn + Math.sign(turn) * stacked * LABEL_LINE;
    const title = times > 0 ? t.events.jumpTaken(t.quote(from), t.quote(to)) : t.mayGoTo(t.quote(from), t.quote(to));
    return svg`<g class="jump ${times > 0 ? "taken" : "declared"}">
      <title>${title}</title>
      <path class="line" d=${`M${start.x} ${y1}H${x - 8}q8 0 8 ${turn}V${y2 - turn}q0 ${turn} -8 ${turn}H${end.x + 1}`} />
      <path d=${`M${end.x + 6} ${y2 - 4}l-5 4l5 4`} />
      ${times > 0 ? svg`<rect x=${x - 13} y=${middle - 8} width="26" height="16" rx="8" /><text x=${x} y=${middle + 4}>×${times}</text>` : nothing}
      ${caption(label, x + (start === end ? CLEARANCE : 6), captionY, layout.width)}
    </g>`;
  });
  // The captions of the inner lines lie over the outer ones.
  return drawn.reverse();
}

/**
 * @param {OpenRun} run
 * @param {PlanStep} step
 * @returns {Way[]}
 */
function declaredBy(run, step) {
  const routes = Object.entries(step.route?.to ?? {});
  if (step.onFailure) routes.push([t.onFailure, step.onFailure]);
  return routes.map(([label, name]) => ({ from: step.id, to: run.stepNamed(name, step, "route") ?? name, label }));
}

/**
 * Cut to the room that there is. The step's panel has it whole.
 * @param {string} label
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function caption(label, x, y, width) {
  const most = Math.floor((width - x) / LABEL_CHARACTER);
  if (!label || most < SHORTEST_LABEL) return nothing;
  return svg`<text class="caption" x=${x} y=${y + 4}>${label.length > most ? `${label.slice(0, most - 1)}…` : label}</text>`;
}
