// Where each step and link goes. Nobody arranges a journey by hand.
import { graphlib, layout as arrange } from '@dagrejs/dagre';

import { ENTRY } from '../journey';
import type { Link } from '../links';

export const CARD_WIDTH = 240;
export const LABEL = { width: 150, height: 26 };
const END_WIDTH = 60;
const GAP = 26;
const CORNER = 10;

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

/** Down through each point, moving sideways only in the gap below a row, where nothing is in the way. */
function pathThrough(start: Point, stops: (Point & { top: number })[]): string {
  let x = start.x;
  const turns = stops.map((stop) => {
    const [from, y] = [x, stop.top - GAP / 2];
    const radius = Math.min(CORNER, Math.abs(stop.x - from) / 2);
    const side = Math.sign(stop.x - from) * radius;
    x = stop.x;
    return `V${y - radius} Q${from},${y} ${from + side},${y} H${x - side} Q${x},${y} ${x},${y + radius} V${stop.y}`;
  });
  return `M${start.x},${start.y} ${turns.join(' ')}`;
}

/** The entry's top middle is the origin, so that an edit does not move the whole picture. */
export function layOut(ids: string[], links: Pick<Link, 'from' | 'index' | 'to'>[], height: number) {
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
  // Left to itself, dagre would reorder paths, and Yes would not always be on the left.
  arrange(graph, { disableOptimalOrderHeuristic: true });

  const origin = graph.node(ENTRY) as Point;
  const placed = ({ x, y }: Point) => ({ x: x - origin.x, y: y - origin.y + height / 2 });
  const middle = (id: string) => placed(graph.node(id) as Point);

  const boxes = graph.nodes().map((id): Box => {
    const isEnd = id !== ENTRY && !ids.includes(id);
    const { x, y } = middle(id);
    const width = isEnd ? END_WIDTH : CARD_WIDTH;
    return { id, isEnd, width, height: isEnd ? LABEL.height : height, x: x - width / 2, y: y - height / 2 };
  });
  const routes = edges.map((edge): Route => {
    const { points, ...label } = graph.edge(edge) as Point & { points: Point[] };
    const [from, to] = [middle(edge.v), middle(edge.w)];
    // Between its ends, a link passes rows of labels and rows of steps in turn.
    const stops = points
      .slice(1, -1)
      .map(placed)
      .map((point, row) => ({ ...point, top: point.y - (row % 2 ? height : LABEL.height) / 2 }));
    const top = to.y - height / 2;
    const path = pathThrough({ x: from.x, y: from.y + height / 2 }, [...stops, { x: to.x, y: top, top }]);
    return { id: edge.name, source: edge.v, target: edge.w, path, label: placed(label) };
  });
  return { boxes, routes };
}
