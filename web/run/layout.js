// Where a plan's steps, groups and arrows go. Time runs down the page, which suits a long list and a phone alike.
import { layout as arrange, Graph } from "/vendor/dagre/dagre.esm.js";

const HEIGHT = 54;
const WIDEST = 320;
const WIDEST_IN_ROW = 230;
const NARROWEST = 156;
const NARROWEST_BLOCK = 132;
const PHONE = 480;
const GAP = 10;
const STAGE_GAP = 26;
const GROUP_LABEL = 30;
const MARGIN = 8;
/** Kept free on the right, for jumps. */
const GUTTER = 44;
/** Routing every dependency is slow past these, and nobody could follow the lines. The waves are drawn instead. */
const MOST_ROUTED = { steps: 150, lines: 600 };

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Box
 * @typedef {Box & { steps: PlanStep[], group?: string, isFramed: boolean }} Stage
 * @typedef {{ from: string[], to: string[], path: string, isOptional?: boolean }} Edge
 * @typedef {{ width: number, height: number, nodes: Map<string, Box>, stages: Stage[], edges: Edge[] }} Layout
 */

/**
 * @param {Plan} plan
 * @param {number} room  The width on offer.
 * @returns {Layout}
 */
export function layOut({ kind, steps }, room) {
  const routable = kind === "blocks" && steps.length <= MOST_ROUTED.steps && lineLength(steps) <= MOST_ROUTED.lines;
  if (!routable) return byStage(steps, room);
  // The gaps do not shrink with the steps, so fitting takes a few tries. What still does not fit scrolls, or on a phone is drawn as waves.
  let width = WIDEST_IN_ROW;
  for (;;) {
    const layout = byDependency(steps, room, width);
    if (layout.width <= room) return layout;
    if (width === NARROWEST_BLOCK) return room < PHONE ? byStage(steps, room) : layout;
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
 * @param {PlanStep[]} steps
 * @param {number} room
 * @returns {Layout}
 */
function byStage(steps, room) {
  const usable = room - GUTTER - MARGIN;
  const centre = MARGIN + usable / 2;
  /** @type {Layout} */
  const layout = { width: room, height: 0, nodes: new Map(), stages: [], edges: [] };
  let y = MARGIN;
  for (const members of Map.groupBy(steps, ({ stage }) => stage).values()) {
    const group = members[0]?.group;
    const isFramed = members.length > 1 || group !== undefined;
    const [padding, top] = isFramed ? [GAP, GROUP_LABEL] : [0, 0];
    const inner = usable - 2 * padding + GAP;
    const columns = Math.max(1, Math.min(members.length, Math.floor(inner / (NARROWEST + GAP))));
    const pitch = Math.min(inner / columns, (columns > 1 ? WIDEST_IN_ROW : WIDEST - 2 * padding) + GAP);
    const width = columns * pitch - GAP + 2 * padding;
    const height = top + Math.ceil(members.length / columns) * (HEIGHT + GAP) - GAP + padding;
    const x = centre - width / 2;
    for (const [at, { id }] of members.entries()) {
      const corner = {
        x: x + padding + (at % columns) * pitch,
        y: y + top + Math.floor(at / columns) * (HEIGHT + GAP),
      };
      layout.nodes.set(id, { ...corner, width: pitch - GAP, height: HEIGHT });
    }
    const above = layout.stages.at(-1)?.steps;
    if (above)
      layout.edges.push({
        from: above.map(({ id }) => id),
        to: members.map(({ id }) => id),
        path: `M${centre} ${y - STAGE_GAP}V${y}${arrowAt(centre, y)}`,
      });
    layout.stages.push({ x, y, width, height, steps: members, group, isFramed });
    y += height + STAGE_GAP;
  }
  return { ...layout, height: y };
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
  return { width: Math.max(room, size.width), height: size.height, nodes, stages: [], edges };
}

/**
 * A jump leaves on the right, passes outside every stage in between, and comes in on the right.
 * @param {Layout} layout
 * @param {PlanStep} from
 * @param {PlanStep} to
 * @param {number} lane  Keeps jumps apart.
 */
export function jumpRoute({ nodes, stages }, from, to, lane) {
  const [start, end] = [nodes.get(from.id), nodes.get(to.id)];
  const rightOf = (/** @type {Box | undefined} */ box) => (box ? box.x + box.width : 0);
  const passed = stages.slice(Math.min(from.stage, to.stage), Math.max(from.stage, to.stage) + 1);
  const x = Math.max(...passed.map(rightOf)) + 20 + (lane % 3) * 7;
  const [y1, y2] = [(start?.y ?? 0) + HEIGHT / 2 + 11, (end?.y ?? 0) + HEIGHT / 2 - 11];
  const turn = 8 * Math.sign(y2 - y1);
  const tip = rightOf(stages[to.stage]) + 1;
  const path = `M${rightOf(stages[from.stage])} ${y1}H${x - 8}q8 0 8 ${turn}V${y2 - turn}q0 ${turn} -8 ${turn}H${tip}m5 -4l-5 4l5 4`;
  return { path, x, y: (y1 + y2) / 2 };
}

/**
 * @param {number} x
 * @param {number} y
 */
function arrowAt(x, y) {
  return `M${x - 3.5} ${y - 5.5}l3.5 4.5l3.5 -4.5`;
}
