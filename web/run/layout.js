// Where a plan's steps, groups and arrows go. Time runs down the page, which suits a long list and a phone alike.
import { layout as arrange, Graph } from "/vendor/dagre/dagre.esm.js";
import { stagesOf } from "./outline.js";

const HEIGHT = 54;
const WIDEST = 320;
const WIDEST_IN_ROW = 230;
const NARROWEST = 156;
const NARROWEST_BLOCK = 132;
const PHONE = 480;
const GAP = 10;
const STAGE_GAP = 26;
const GROUP_LABEL = 30;
export const ITEM_HEADING = 38;
const ITEM_GAP = 8;
const ITEM_PADDING = 12;
const MARGIN = 8;
/** Kept free on the right, for jumps. */
const GUTTER = 44;
/** Routing every dependency is slow past these, and nobody could follow the lines. The waves are drawn instead. */
const MOST_ROUTED = { steps: 150, lines: 600 };

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Box
 * @typedef {Box & { steps: PlanStep[], group?: string, isFramed: boolean }} Stage
 * @typedef {{ from: string[], to: string[], path: string, isOptional?: boolean }} Edge
 * @typedef {import("./outline.js").Part} Part
 *
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {Map<string, Box>} nodes
 * @property {Stage[]} stages
 * @property {Map<string, Box>} headings  The frame of each item, or stretch of items.
 * @property {Map<string, { x: number, y: number }>} ports  By step, even a folded one: where a jump leaves and comes in.
 * @property {Edge[]} edges
 */

/**
 * @param {Plan} plan
 * @param {Part[]} parts
 * @param {number} room  The width on offer.
 * @returns {Layout}
 */
export function layOut({ kind, steps }, parts, room) {
  const routable = kind === "blocks" && steps.length <= MOST_ROUTED.steps && lineLength(steps) <= MOST_ROUTED.lines;
  if (!routable) return byStage(parts, room);
  // The gaps do not shrink with the steps, so fitting takes a few tries. What still does not fit scrolls, or on a phone is drawn as waves.
  let width = WIDEST_IN_ROW;
  for (;;) {
    const layout = byDependency(steps, room, width);
    if (layout.width <= room) return layout;
    if (width === NARROWEST_BLOCK) return room < PHONE ? byStage(parts, room) : layout;
    width = Math.max(NARROWEST_BLOCK, Math.floor((width * room) / layout.width) - 6);
  }
}

/**
 * How many waves all the dependencies cross together.
 * @param {PlanStep[]} steps
 */
function lineLength(steps) {
  const stageOf = new Map(steps.map(({ id, stage }) => [id, stage]));
  return steps
    .flatMap(({ stage, needs = [] }) => needs.map(({ step }) => stage - (stageOf.get(step) ?? 0)))
    .reduce((a, b) => a + b, 0);
}

/**
 * @param {number} width
 * @returns {Layout}
 */
function blank(width) {
  return { width, height: 0, nodes: new Map(), stages: [], headings: new Map(), ports: new Map(), edges: [] };
}

/**
 * @param {Part[]} parts
 * @param {number} room
 */
function byStage(parts, room) {
  const layout = blank(room);
  const usable = room - GUTTER - MARGIN;
  const centre = MARGIN + usable / 2;
  layout.height = MARGIN;
  for (const [at, part] of parts.entries()) {
    const above = parts[at - 1];
    if (above) join(layout, above.steps, part.steps, centre, above.kind !== "stage" && part.kind !== "stage");
    if (part.kind === "stage") addStage(layout, part.steps, centre, usable);
    else addItem(layout, part, centre, usable);
  }
  layout.height += STAGE_GAP;
  return layout;
}

/**
 * @param {Layout} layout
 * @param {PlanStep[]} above
 * @param {PlanStep[]} below
 * @param {number} x
 * @param {boolean} [isClose]  Items follow each other with no room for an arrow.
 */
function join(layout, above, below, x, isClose) {
  const top = layout.height;
  layout.height += isClose ? ITEM_GAP : STAGE_GAP;
  const path = `M${x} ${top}V${layout.height}${isClose ? "" : arrowAt(x, layout.height)}`;
  layout.edges.push({ from: above.map(({ id }) => id), to: below.map(({ id }) => id), path });
}

/**
 * @param {Layout} layout
 * @param {PlanStep[]} members
 * @param {number} centre
 * @param {number} usable
 */
function addStage(layout, members, centre, usable) {
  const group = members[0]?.group;
  const isFramed = members.length > 1 || group !== undefined;
  const [padding, top] = isFramed ? [GAP, GROUP_LABEL] : [0, 0];
  const inner = usable - 2 * padding + GAP;
  const columns = Math.max(1, Math.min(members.length, Math.floor(inner / (NARROWEST + GAP))));
  const pitch = Math.min(inner / columns, (columns > 1 ? WIDEST_IN_ROW : WIDEST - 2 * padding) + GAP);
  const width = columns * pitch - GAP + 2 * padding;
  const height = top + Math.ceil(members.length / columns) * (HEIGHT + GAP) - GAP + padding;
  const [x, y] = [centre - width / 2, layout.height];
  for (const [at, { id }] of members.entries()) {
    const corner = {
      x: x + padding + (at % columns) * pitch,
      y: y + top + Math.floor(at / columns) * (HEIGHT + GAP),
    };
    layout.nodes.set(id, { ...corner, width: pitch - GAP, height: HEIGHT });
    layout.ports.set(id, { x: x + width, y: corner.y + HEIGHT / 2 });
  }
  layout.stages.push({ x, y, width, height, steps: members, group, isFramed });
  layout.height += height;
}

/**
 * @param {Layout} layout
 * @param {Exclude<Part, { kind: "stage" }>} part
 * @param {number} centre
 * @param {number} usable
 */
function addItem(layout, part, centre, usable) {
  const stages = stagesOf(part.steps);
  const width = stages.length < part.steps.length ? usable : Math.min(usable, WIDEST + 2 * ITEM_PADDING);
  const [x, y] = [centre - width / 2, layout.height];
  layout.height += ITEM_HEADING;
  if (part.kind === "item" && part.isOpen) {
    for (const [at, members] of stages.entries()) {
      const above = stages[at - 1];
      if (above) join(layout, above, members, centre);
      addStage(layout, members, centre, width - 2 * ITEM_PADDING);
    }
    layout.height += ITEM_PADDING;
  } else {
    const port = { x: x + width, y: y + ITEM_HEADING / 2 };
    for (const { id } of part.steps) layout.ports.set(id, port);
  }
  layout.headings.set(part.id, { x, y, width, height: layout.height - y });
}

/**
 * @param {PlanStep[]} steps
 * @param {number} room
 * @param {number} width  Of each step.
 * @returns {Layout}
 */
function byDependency(steps, room, width) {
  const graph = new Graph().setGraph({ nodesep: GAP, edgesep: 2 * GAP, ranksep: 46, marginx: MARGIN, marginy: MARGIN });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" would be found before it was set.
  const names = new Map(steps.map(({ id, stage }, at) => [id, { name: `n${at}`, stage }]));
  const nameOf = (/** @type {string} */ id) => names.get(id)?.name ?? "";
  const lines = steps.flatMap(({ id, stage, needs = [] }) =>
    needs.map(({ step, required }) => ({ from: step, to: id, stage, required })),
  );
  for (const { id } of steps) graph.setNode(nameOf(id), { width, height: HEIGHT });
  // A line as long as the waves that it crosses puts each wave on a row of its own.
  for (const { from, to, stage } of lines)
    graph.setEdge(nameOf(from), nameOf(to), { minlen: stage - (names.get(from)?.stage ?? 0) });
  arrange(graph);

  const size = graph.graph();
  const shift = Math.max(0, (room - size.width) / 2);
  /** @param {string} id */
  const boxOf = (id) => {
    const { x, y } = graph.node(nameOf(id));
    return { x: x + shift - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT };
  };
  const edges = lines.map(({ from, to, required }) => {
    const [start, end] = [boxOf(from), boxOf(to)];
    /** @type {{ x: number, y: number }[]} Dagre's odd points lie between the rows, and its even ones on them. */
    const points = graph.edge(nameOf(from), nameOf(to)).points;
    const passes = points.slice(1, -1).filter((_, at) => at % 2 === 1);
    let [x, y] = [start.x + width / 2, start.y + HEIGHT];
    let path = `M${x} ${y}`;
    for (const row of [
      ...passes.map((point) => ({ x: point.x + shift, top: point.y - HEIGHT / 2, drop: HEIGHT })),
      { x: end.x + width / 2, top: end.y - 8, drop: 8 },
    ]) {
      const middle = (y + row.top) / 2;
      path += `C${x} ${middle} ${row.x} ${middle} ${row.x} ${row.top}v${row.drop}`;
      [x, y] = [row.x, row.top + row.drop];
    }
    return { from: [from], to: [to], path: path + arrowAt(x, y), isOptional: !required };
  });
  const nodes = new Map(steps.map(({ id }) => [id, boxOf(id)]));
  return { ...blank(Math.max(room, size.width)), height: size.height, nodes, edges };
}

/**
 * @param {number} x
 * @param {number} y
 */
function arrowAt(x, y) {
  return `M${x - 3.5} ${y - 5.5}l3.5 4.5l3.5 -4.5`;
}
