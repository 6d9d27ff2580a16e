// Where each step and link goes. Nobody arranges a journey by hand.
import { graphlib, layout as arrange } from '@dagrejs/dagre';

import { ENTRY } from '../journey';
import type { Link } from '../links';

export const CARD_WIDTH = 240;
export const LABEL = { width: 180, height: 26 };
const END_WIDTH = 60;
const GAP = 28;
const CORNER = 7;
/** From the middle of a gap. */
const LANES = [0, -7, 7];

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  id: string;
  width: number;
  height: number;
  isEnd: boolean;
}

export interface Route {
  id: string;
  source: string;
  target: string;
  /** For an SVG path. */
  path: string;
  label: Point;
}

export const linkId = ({ from, index }: Pick<Link, 'from' | 'index'>) => `${from}/${index}`;

/** A sideways move in the gap between two rows, where nothing is in the way. */
interface Jog {
  from: number;
  to: number;
  y: number;
}

const crosses = (a: Jog, b: Jog) => a.y === b.y && (a.from - b.from) * (a.to - b.to) < 0;
const span = ({ from, to }: Jog) => [Math.min(from, to), Math.max(from, to)] as const;

/** Lines may share a stretch only where they fork or join. */
function clashes(a: Jog, b: Jog): boolean {
  const [[aLeft, aRight], [bLeft, bRight]] = [span(a), span(b)];
  return a.y === b.y && a.from !== b.from && a.to !== b.to && aLeft <= bRight && bLeft <= aRight;
}

function inLanes(lines: Jog[][]): Jog[][] {
  const taken: Jog[] = [];
  return lines.map((jogs) =>
    jogs
      .filter(({ from, to }) => from !== to)
      .map((jog) => {
        const lanes = LANES.map((shift) => ({ ...jog, y: jog.y + shift }));
        const free = lanes.find((lane) => !taken.some((other) => clashes(lane, other))) ?? jog;
        taken.push(free);
        return free;
      }),
  );
}

function pathThrough(start: Point, jogs: Jog[], end: number): string {
  const turns = jogs.map(({ from, to, y }) => {
    const radius = Math.min(CORNER, Math.abs(to - from) / 2);
    const side = Math.sign(to - from) * radius;
    return `V${y - radius} Q${from},${y} ${from + side},${y} H${to - side} Q${to},${y} ${to},${y + radius}`;
  });
  return `M${start.x},${start.y} ${turns.join(' ')} V${end}`;
}

type Shape = [ids: string[], links: Pick<Link, 'from' | 'index' | 'to'>[], height: number];

/** The entry's top middle is the origin, so that an edit does not move the whole picture. */
function place([ids, links, height]: Shape, inOrder: boolean) {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ ranksep: 2 * GAP, nodesep: 28, edgesep: 16 });
  for (const id of [ENTRY, ...ids]) graph.setNode(id, { width: CARD_WIDTH, height });

  // Each ending has its own mark: shared, it would pull every path across the picture.
  const edges = links.map((link) => {
    const name = linkId(link);
    const ends = !ids.includes(link.to) || link.to === link.from;
    if (ends) graph.setNode(name, { width: END_WIDTH, height });
    const edge = { v: link.from, w: ends ? name : link.to, name };
    graph.setEdge(edge, { ...LABEL, labelpos: 'c' });
    return edge;
  });
  arrange(graph, { disableOptimalOrderHeuristic: inOrder });

  const origin = graph.node(ENTRY) as Point;
  const placed = ({ x, y }: Point) => ({
    x: Math.round(x - origin.x),
    y: Math.round(y - origin.y + height / 2),
  });
  const middle = (id: string) => placed(graph.node(id) as Point);

  const boxes = graph.nodes().map((id): Box => {
    const isEnd = id !== ENTRY && !ids.includes(id);
    const { x, y } = middle(id);
    const width = isEnd ? END_WIDTH : CARD_WIDTH;
    return { id, isEnd, width, height: isEnd ? LABEL.height : height, x: x - width / 2, y: y - height / 2 };
  });
  const lines = edges.map((edge) => {
    const { points, ...label } = graph.edge(edge) as Point & { points: Point[] };
    const [from, to] = [middle(edge.v), middle(edge.w)];
    // Between its ends, a link passes rows of labels and rows of steps in turn.
    const stops = [...points.slice(1, -1).map(placed), to];
    const jogs = stops.map(({ x, y }, row) => ({
      from: (stops[row - 1] ?? from).x,
      to: x,
      y: y - ((row % 2 ? height : LABEL.height) + GAP) / 2,
    }));
    const start = { x: from.x, y: from.y + height / 2 };
    return { edge, label: placed(label), start, jogs, end: to.y - height / 2 };
  });
  const all = lines.flatMap(({ jogs }) => jogs);
  const crossings = all.reduce((sum, jog) => sum + all.filter((other) => crosses(jog, other)).length, 0);
  return { boxes, lines, crossings };
}

/** Paths stay in their order, with Yes on the left, unless another order has fewer lines cross. */
export function layOut(...shape: Shape) {
  const ordered = place(shape, true);
  const free = ordered.crossings > 0 ? place(shape, false) : ordered;
  const { boxes, lines } = free.crossings < ordered.crossings ? free : ordered;
  const jogs = inLanes(lines.map((line) => line.jogs));
  const routes = lines.map(({ edge, label, start, end }, index): Route => {
    const path = pathThrough(start, jogs[index] ?? [], end);
    return { id: edge.name, source: edge.v, target: edge.w, path, label };
  });
  return { boxes, routes };
}
