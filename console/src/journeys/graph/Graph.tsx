// The journey as a picture that pans and zooms.
import '@xyflow/react/dist/base.css';

import { ActionIcon, Tooltip } from '@mantine/core';
import { useElementSize, useMergedRef } from '@mantine/hooks';
import { IconFocusCentered, IconMinus, IconPlus, type TablerIcon } from '@tabler/icons-react';
import { Background, Panel, ReactFlow, ReactFlowProvider, useReactFlow } from '@xyflow/react';
import { type FocusEvent, memo, useEffect, useEffectEvent, useMemo, useRef } from 'react';

import { Card, Ending } from './Card';
import classes from './graph.module.css';
import { LABEL, layOut, linkId } from './layout';
import { Line } from './Line';
import { type Scene, SceneContext, wasTaken } from './scene';

const NODE_TYPES = { card: Card, ending: Ending };
const EDGE_TYPES = { default: Line };
const MARGIN = 32;
/** Clear of the tools. */
const TOP = 56;
/** Smaller than this, a journey that has just opened could not be read. */
const LEAST_FIRST_ZOOM = 0.8;

function useLayout({ body, links, figures }: Scene) {
  const shape = JSON.stringify([
    body.steps.map(({ id }) => id),
    links.map(({ from, index, to }) => ({ from, index, to })),
    figures ? 112 : 84,
  ]);
  return useMemo(() => {
    const { boxes, routes } = layOut(...(JSON.parse(shape) as Parameters<typeof layOut>));
    const nodes = boxes.map(({ id, isEnd, x, y, width, height }) => ({
      id,
      type: isEnd ? 'ending' : 'card',
      position: { x, y },
      width,
      height,
      measured: { width, height },
      data: {},
    }));
    return { boxes, routes, nodes };
  }, [shape]);
}

function Tool({ label, icon: Icon, onClick }: { label: string; icon: TablerIcon; onClick: () => unknown }) {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={() => onClick()}>
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

function Picture({ scene }: { scene: Scene }) {
  const { boxes, routes, nodes } = useLayout(scene);
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const { ref: measured, width } = useElementSize();
  const { walk, links, selected } = scene;

  // Links share stretches of line, so those of a walk are drawn last.
  const taken = new Set(links.filter((link) => walk && wasTaken(walk, link)).map(linkId));
  const edges = routes
    .map((route) => ({
      id: route.id,
      source: route.source,
      target: route.target,
      data: { route },
      domAttributes: { 'aria-hidden': true },
    }))
    .sort((a, b) => Number(taken.has(a.id)) - Number(taken.has(b.id)));

  const reveal = (element: Element | null | undefined) => {
    const [outer, inner] = [frame.current?.getBoundingClientRect(), element?.getBoundingClientRect()];
    if (!outer || !inner) return;
    const shift = (short: number, over: number) => Math.max(0, short + MARGIN) || Math.min(0, over - MARGIN);
    const { x, y, zoom } = flow.getViewport();
    void flow.setViewport({
      x: x + shift(outer.left - inner.left, outer.right - inner.right),
      y: y + shift(outer.top - inner.top, outer.bottom - inner.bottom),
      zoom,
    });
  };
  const revealSelected = () => reveal(frame.current?.querySelector('[data-step][aria-pressed="true"]'));
  const onSelected = useEffectEvent(revealSelected);
  useEffect(() => {
    const waiting = requestAnimationFrame(() => onSelected());
    return () => cancelAnimationFrame(waiting);
  }, [selected]);

  const followKeyboard = ({ target }: FocusEvent) => {
    if (target.matches('.react-flow__viewport :focus-visible')) reveal(target);
  };
  const openAtTop = async () => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    const sides = [
      ...boxes.flatMap(({ x, width }) => [x, x + width]),
      ...routes.flatMap(({ label: { x } }) => [x - LABEL.width / 2, x + LABEL.width / 2]),
    ];
    const [left, right] = [Math.min(...sides), Math.max(...sides)];
    const bottom = Math.max(...boxes.map(({ y, height }) => y + height));
    const fit = Math.min((clientWidth - MARGIN) / (right - left), (clientHeight - TOP - MARGIN) / bottom);
    const zoom = Math.min(1, Math.max(LEAST_FIRST_ZOOM, fit));
    const middle = (right - left) * zoom <= clientWidth ? (left + right) / 2 : 0;
    await flow.setViewport({ x: clientWidth / 2 - middle * zoom, y: TOP, zoom });
    requestAnimationFrame(revealSelected);
  };

  const onResized = useEffectEvent(openAtTop);
  useEffect(() => {
    if (flow.viewportInitialized) void onResized();
  }, [width, flow.viewportInitialized]);

  return (
    <section
      ref={useMergedRef(frame, measured)}
      aria-label="Graph"
      className={classes.graph}
      onFocus={followKeyboard}
    >
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={0.2}
        maxZoom={1.5}
      >
        <Background gap={20} />
        <Panel position="bottom-left" className={classes.tools}>
          <Tool label="Zoom out" icon={IconMinus} onClick={flow.zoomOut} />
          <Tool label="Zoom in" icon={IconPlus} onClick={flow.zoomIn} />
          <Tool label="Show it all" icon={IconFocusCentered} onClick={() => flow.fitView({ maxZoom: 1 })} />
        </Panel>
      </ReactFlow>
    </section>
  );
}

function Graph({ scene }: { scene: Scene }) {
  return (
    <SceneContext value={scene}>
      <ReactFlowProvider>
        <Picture scene={scene} />
      </ReactFlowProvider>
    </SceneContext>
  );
}

export default memo(Graph);
